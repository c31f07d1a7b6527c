/* Moving a heap's slabs through the states that layout.h describes. The caller holds the heap's
 * lock. */
#pragma once

#include "base/memory/layout.h"

/* Takes a block from the bin's current slab, or makes another slab current. NULL without memory. */
struct weft__block *weft__slabs_allocate(struct weft__heap *heap, size_t bin);

/* For a heap that will allocate no more: lets its current slabs go once they are empty. */
void weft__slabs_close(struct weft__heap *heap);

/* Changes the state of a slab whose `frees_left` has run out. */
void weft__slab_refile(struct weft__slab *slab);

WEFT__INLINE void weft__slab_push(struct weft__slab *slab, struct weft__link *link)
{
    struct weft__link **free_list = slab->free_list;

    link->next = *free_list;
    *free_list = link;
}

WEFT__INLINE void weft__slab_put(struct weft__slab *slab, struct weft__link *link)
{
    weft__slab_push(slab, link);
    if (weft__unlikely(--slab->frees_left == 0))
        weft__slab_refile(slab);
}
