/* Where slabs and large blocks come from: the user's allocator, a jemalloc arena, or the system.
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
    bool borrows_arena;
    WEFT__ATOMIC(uint64_t) bytes, allocations, refused_bindings;
};

void weft__source_init(struct weft__source *source, const weft_allocator *user, int node);

/* Makes a source that counts for itself, but draws on the same memory as `other`. */
void weft__source_init_like(struct weft__source *source, const struct weft__source *other);

/* Everything must have been released. */
void weft__source_destroy(struct weft__source *source);

/* The memory is not zeroed. `alignment` is a power of two. */
void *weft__source_allocate(struct weft__source *source, size_t size, size_t alignment);

/* Returns one huge page, which may be released in pieces; or NULL, as always when the memory is the
 * user's or jemalloc's, since those choose their own pages. */
void *weft__source_allocate_huge(struct weft__source *source);

void weft__source_release(struct weft__source *source, void *memory, size_t size);
