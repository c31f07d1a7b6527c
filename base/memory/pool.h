/* All the heaps of one runtime: one for each worker, and shared ones for other threads.
 *
 * Each slab and large block holds a reference, so handles and wakers may outlive the runtime. Any
 * thread may call these. */
#pragma once

#include "base/memory/heap.h"
#include "base/memory/pool_core.h"

/* `nodes` gives each worker's node, or -1. Returns NULL without memory. */
struct weft__pool *weft__pool_create(unsigned workers, const int *nodes,
                                     const weft_allocator *user);

/* Gives back all that is unused. The pool goes with its last block. Nobody may be attending. */
void weft__pool_close(struct weft__pool *pool);

/* Allocates from the calling thread's shared heap. */
void *weft__pool_allocate(struct weft__pool *pool, size_t size, bool listed);

/* Gives a mapping of its own from `heap`'s node, aligned to a cache line. The caller attends the
 * heap, or no other thread knows of the pool yet. */
void *weft__large_allocate(struct weft__heap *heap, size_t size);

/* The first keeps the block for its heap to use again, and the second gives it back at once. */
void weft__large_recycle(struct weft__heap *own, void *memory);
void weft__large_free(void *memory);
void weft__large_close_quarantine(struct weft__pool *pool);

/* Any size. `own` is the heap that the caller attends. */
static inline void *weft__allocate(struct weft__heap *own, size_t size)
{
    return size <= WEFT__SMALL_MAX ? weft__heap_allocate(own, size, false)
                                   : weft__large_allocate(own, size);
}

/* `own` may be NULL here. */
static inline void weft__free(struct weft__heap *own, void *memory, size_t size)
{
    if (size <= WEFT__SMALL_MAX)
        weft__heap_free(own, memory);
    else
        weft__large_recycle(own, memory);
}

/* While listed blocks are held: says whether `address` is that of a listed block. */
bool weft__pool_lists(struct weft__pool *pool, const void *address);

/* Visits every listed block, live or free, with no lock held. Blocks made meanwhile may be missed.
 * Finding tasks this way costs a spawn nothing, unlike a list of them. */
void weft__pool_walk(struct weft__pool *pool, void (*visit)(struct weft__block *, void *context),
                     void *context);
