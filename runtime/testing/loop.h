/* The loop of a test runtime, whose I/O is real. */
#pragma once

#include "runtime/testing/test.h"

#include <weft/testing.h>

/* No option may be left at its default. Returns NULL without memory. */
struct weft__test *weft__test_loop_create(const weft_test_options *options);
