/* One heap's size classes: blocks carved from aligned slabs.
 *
 * Whoever holds `attendance` may touch a heap. A worker holds its own while it is awake, and other
 * threads hold a shared heap's for one allocation or free. Blocks go back to a worker's heap
 * through `returned`. Their sender empties that itself when nobody attends, so that the memory of a
 * parked or stopped worker still goes back to the system.
 *
 * Listed blocks are those that weft__pool_walk can find. Their slabs hold nothing else, and their
 * `liveness` is zero while they are free.
 *
 * The inline paths do not ask whether a memory checker is running. When one is, `free` stays empty
 * and no slab has a quick owner, so every request takes the slow paths, which tell the checker. */
#pragma once

#include "base/injection.h"
#include "base/memory/poison.h"
#include "base/memory/slab.h"

/* Takes the heap, and leaves it. Leaving sends outgoing blocks and trims the reserve. */
void weft__heap_attend(struct weft__heap *heap);
void weft__heap_leave(struct weft__heap *heap);

/* These stand for leaving and attending around a worker's sleep until `deadline`. A short sleep
 * must not cost the worker memory that it keeps using, so a heap with a large reserve stays
 * attended, and the first call gives an earlier deadline, at which the worker parks again. */
int64_t weft__heap_park(struct weft__heap *heap, int64_t now, int64_t deadline);
void weft__heap_unpark(struct weft__heap *heap);

/* For an attendant that stays busy: collects returned blocks. About once a second it should be
 * `thorough`, which also sends outgoing blocks and gives back the reserve that has lain idle. */
void weft__heap_tidy(struct weft__heap *heap, bool thorough);

void *weft__heap_allocate_slowly(struct weft__heap *heap, size_t bin);
void weft__heap_free_slowly(struct weft__heap *own, struct weft__block *block);

static inline size_t weft__bin_of(size_t size, bool listed)
{
    return weft__size_class(size) + (listed ? WEFT__SIZE_CLASSES : 0);
}

/* `size` is from 1 to WEFT__SMALL_MAX. The caller attends the heap. Gives NULL unless a block is at
 * hand, so that a hot caller makes no call. The block's `link.next` is the next to be given. */
WEFT__INLINE void *weft__heap_take(struct weft__heap *heap, size_t size, bool listed)
{
    struct weft__link **free_list = &heap->free[weft__bin_of(size, listed)], *link = *free_list;

    if (WEFT__INJECTING || weft__unlikely(!link))
        return NULL;
    *free_list = link->next;
    return link;
}

/* The same, but gives NULL only without memory. */
static inline void *weft__heap_allocate(struct weft__heap *heap, size_t size, bool listed)
{
    void *block = weft__heap_take(heap, size, listed);

    if (weft__likely(block))
        return block;
    return weft__inject_shortage() ? NULL
                                   : weft__heap_allocate_slowly(heap, weft__bin_of(size, listed));
}

/* Frees a block only if that takes no call, and says whether it did. */
WEFT__INLINE bool weft__heap_give(struct weft__heap *own, void *memory)
{
    struct weft__slab *slab = weft__slab_of(memory);

    if (weft__unlikely(slab->quick_owner != own || slab->frees_left == 1))
        return false;
    slab->frees_left--;
    weft__slab_push(slab, memory);
    return true;
}

/* Any thread. `own` is the heap that the caller attends, or NULL. */
static inline void weft__heap_free(struct weft__heap *own, void *memory)
{
    struct weft__slab *slab = weft__slab_of(memory);

    if (weft__likely(slab->quick_owner == own))
        weft__slab_put(slab, memory);
    else
        weft__heap_free_slowly(own, memory);
}
