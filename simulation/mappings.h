/* The allocator of a program that may be killed. It lists what it has given out, so that it can
 * take back the memory of tasks that will never end. */
#pragma once

#include <weft/runtime.h>

/* Draws on `*allocator`, or the system's pages if that is empty, and then replaces it. Gives NULL
 * without memory. */
struct mappings *weft__mappings_create(weft_allocator *allocator);

/* For a runtime that has been destroyed. The list goes with its last mapping, since a task's handle
 * may outlive its runtime. */
void weft__mappings_close(struct mappings *mappings);

/* Gives every mapping back at once, and frees the list. */
void weft__mappings_abandon(struct mappings *mappings);
