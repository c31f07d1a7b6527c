/* Where slabs and large blocks come from: the user's allocator, a jemalloc arena, or mmap.
 *
 * Any thread may use a source. */
#pragma once

#include "base/atomics.h"

#include <stddef.h>
#include <weft/runtime.h>

struct weft__source {
    weft_allocator user;
    int node;       /* to bind memory to, or -1 */
    unsigned arena; /* a jemalloc arena plus one, or 0 */
    WEFT__ATOMIC(uint64_t) bytes, allocations, refused_bindings;
};

void weft__source_init(struct weft__source *source, const weft_allocator *user, int node);

/* Everything must have been released. */
void weft__source_destroy(struct weft__source *source);

/* The memory is not zeroed. `alignment` is a power of two. */
void *weft__source_allocate(struct weft__source *source, size_t size, size_t alignment);
void weft__source_release(struct weft__source *source, void *memory, size_t size);
