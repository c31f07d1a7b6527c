/* A memory pool: all the heaps of one runtime. Each worker has a heap, and other threads spread
 * over a few shared ones. Any thread may call these.
 *
 * An allocation takes the first of these that can serve it:
 *
 * 1. the heap's free list for its size class, inline and with no atomic operation (heap.h);
 * 2. blocks that other threads have freed (returns.h);
 * 3. another slab of that class, or a new one (slab.h). A block above WEFT__SMALL_MAX is a mapping
 *    of its own instead (large.c).
 *
 * A new slab or large block comes from the heap's reserve of unused ones (reserve.h), or else from
 * the program's allocator, jemalloc or the system (source.h). A freed block always goes back to the
 * heap that it came from.
 *
 * Each slab and large block holds a reference to the pool (pool_core.h), so handles and wakers may
 * outlive the runtime. */
#pragma once

#include "base/memory/heap.h"
#include "base/memory/pool_core.h"

/* `nodes` gives each worker's node, or -1. Returns NULL without memory. */
struct weft__pool *weft__pool_create(unsigned workers, const int *nodes,
                                     const weft_allocator *user);

/* Frees all unused memory. The pool itself is freed with its last block. No heap may be locked. */
void weft__pool_close(struct weft__pool *pool);

/* Allocates from the calling thread's shared heap. */
void *weft__pool_allocate(struct weft__pool *pool, size_t size, bool listed);

/* Returns a block that is a mapping of its own, on `heap`'s node and aligned to a cache line. The
 * caller holds the heap's lock, or no other thread knows of the pool yet. */
void *weft__large_allocate(struct weft__heap *heap, size_t size);

/* Both free a large block. The first keeps it in its heap's reserve, and the second unmaps it at
 * once. */
void weft__large_recycle(struct weft__heap *own, void *memory);
void weft__large_free(void *memory);
void weft__large_close_quarantine(struct weft__pool *pool);

/* Any size. `own` is the heap whose lock the caller holds. */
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

/* Returns whether `address` is that of a listed block. The caller has called
 * weft__pool_hold_listed. */
bool weft__pool_lists(struct weft__pool *pool, const void *address);

/* Visits every listed block, live or free, with no lock held. Blocks made meanwhile may be missed.
 * Finding tasks this way costs a spawn nothing, unlike a list of them. */
void weft__pool_walk(struct weft__pool *pool, void (*visit)(struct weft__block *, void *context),
                     void *context);
