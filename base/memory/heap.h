/* One heap: blocks of each size class, carved from aligned slabs. pool.h says how the parts fit.
 *
 * Only the thread that holds a heap's lock may touch the heap. A worker holds its own heap's lock
 * for as long as it is awake, so its allocations need no atomic operation. Any other thread locks a
 * shared heap for one allocation or free.
 *
 * Other threads free a worker's blocks by pushing them to `returned`. If the heap is unlocked, the
 * pusher locks it and empties that itself, so the memory of a parked or stopped worker still goes
 * back to the system.
 *
 * A listed block is one that weft__pool_walk can find; tasks are such blocks. Their slabs hold
 * nothing else, and their `liveness` is zero while they are free. A bin is a size class, either
 * plain or listed.
 *
 * The inline paths do not ask whether a memory checker is running. When one is, `free` stays empty
 * and no slab's `quick_owner` is a heap, so every request takes the slow paths, which tell the
 * checker. */
#pragma once

#include "base/injection.h"
#include "base/memory/poison.h"
#include "base/memory/slab.h"

/* Unlocking also sends the outgoing blocks to their heaps, and trims the reserve. */
void weft__heap_lock(struct weft__heap *heap);
void weft__heap_unlock(struct weft__heap *heap);

/* A worker calls these around a sleep until `deadline`, and they normally unlock and lock its heap.
 * But unlocking trims the reserve, and a short sleep must not cost the worker memory that it keeps
 * using. So a heap with a large reserve stays locked, and the first call returns an earlier
 * deadline, at which the worker wakes to age the reserve. */
int64_t weft__heap_park(struct weft__heap *heap, int64_t now, int64_t deadline);
void weft__heap_unpark(struct weft__heap *heap);

/* A worker that stays busy calls this to collect returned blocks. About once a second it should be
 * `thorough`, which also sends outgoing blocks and frees the part of the reserve that has gone
 * unused. */
void weft__heap_tidy(struct weft__heap *heap, bool thorough);

void *weft__heap_allocate_slowly(struct weft__heap *heap, size_t bin);
void weft__heap_free_slowly(struct weft__heap *own, struct weft__block *block);

static inline size_t weft__bin_of(size_t size, bool listed)
{
    return weft__size_class(size) + (listed ? WEFT__SIZE_CLASSES : 0);
}

/* `size` is from 1 to WEFT__SMALL_MAX, and the caller holds the lock. Returns NULL if the free list
 * is empty, so that a fast path makes no call. The block's `link.next` is the block that the next
 * allocation will get. */
WEFT__INLINE void *weft__heap_take(struct weft__heap *heap, size_t size, bool listed)
{
    struct weft__link **free_list = &heap->free[weft__bin_of(size, listed)], *link = *free_list;

    if (WEFT__INJECTING || weft__unlikely(!link))
        return NULL;
    *free_list = link->next;
    return link;
}

/* The same, but returns NULL only without memory. */
static inline void *weft__heap_allocate(struct weft__heap *heap, size_t size, bool listed)
{
    void *block = weft__heap_take(heap, size, listed);

    if (weft__likely(block))
        return block;
    return weft__inject_shortage() ? NULL
                                   : weft__heap_allocate_slowly(heap, weft__bin_of(size, listed));
}

/* Frees a block only if that takes no call, and returns whether it did. */
WEFT__INLINE bool weft__heap_give(struct weft__heap *own, void *memory)
{
    struct weft__slab *slab = weft__slab_of(memory);

    if (weft__unlikely(slab->quick_owner != own || slab->frees_left == 1))
        return false;
    slab->frees_left--;
    weft__slab_push(slab, memory);
    return true;
}

/* Any thread. `own` is the heap whose lock the caller holds, or NULL. */
static inline void weft__heap_free(struct weft__heap *own, void *memory)
{
    struct weft__slab *slab = weft__slab_of(memory);

    if (weft__likely(slab->quick_owner == own))
        weft__slab_put(slab, memory);
    else
        weft__heap_free_slowly(own, memory);
}
