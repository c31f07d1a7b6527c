/* Making a new runtime's workers virtual. Its assembly calls these in order. */
#pragma once

#include "runtime/testing/test.h"

/* Gives the registry the virtual clock, while its options are still the program's own. */
void weft__test_bind(struct weft__test *test, struct weft__registry *registry);

/* Seeds the slots, and gives them the test's wheel. Entering a runtime locks only the first slot's
 * heap, so this locks the others until weft__test_release_workers. */
void weft__test_take_workers(struct weft__test *test);
void weft__test_release_workers(struct weft__test *test);
