/* All the heaps of one runtime: one for each worker, and a shared one for other threads.
 *
 * Each slab and large block holds a reference, so handles and wakers may outlive the runtime. Any
 * thread may call these. */
#pragma once

#include "base/memory/heap.h"
#include "base/memory/quarantine.h"

struct weft__pool {
    WEFT__ATOMIC(uint64_t) references;
    WEFT__ATOMIC(bool) closed;
    unsigned heap_count; /* the last is the shared one */

    struct weft__lock lock;
    struct weft__list listed; /* slabs; none leaves while there are walkers */
    struct weft__list doomed; /* listed slabs that emptied under a walker, by their `vacancy` */
    unsigned walkers;

    struct weft__quarantine quarantines[WEFT__SIZE_CLASSES], large_quarantine;

    struct weft__heap heaps[];
};

/* `nodes` gives each worker's node, or -1. Returns NULL without memory. */
struct weft__pool *weft__pool_create(unsigned workers, const int *nodes,
                                     const weft_allocator *user);

/* Gives back all that is unused. The pool goes with its last block. Nobody may be attending. */
void weft__pool_close(struct weft__pool *pool);

static inline struct weft__heap *weft__pool_shared_heap(struct weft__pool *pool)
{
    return &pool->heaps[pool->heap_count - 1];
}

/* Allocates from the shared heap. */
void *weft__pool_allocate(struct weft__pool *pool, size_t size, bool listed);

/* For sizes past WEFT__SMALL_MAX, from `heap`'s node. */
void *weft__large_allocate(struct weft__heap *heap, size_t size);
void weft__large_free(void *memory);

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
        weft__large_free(memory);
}

/* Between these two, a listed block's memory stays a listed block, whether live or free. */
void weft__pool_hold_listed(struct weft__pool *pool);
void weft__pool_drop_listed(struct weft__pool *pool);

/* While they are held: says whether `address` is that of a listed block. */
bool weft__pool_lists(struct weft__pool *pool, const void *address);

/* Visits every listed block, live or free, with no lock held. Blocks made meanwhile may be missed.
 * Finding tasks this way costs a spawn nothing, unlike a list of them. */
void weft__pool_walk(struct weft__pool *pool, void (*visit)(struct weft__block *, void *context),
                     void *context);

/* For heaps and large blocks. */

void weft__pool_retain(struct weft__pool *pool);
void weft__pool_release(struct weft__pool *pool);
void *weft__pool_map(struct weft__heap *heap, size_t size, size_t alignment);
/* The caller, or the open runtime, holds another reference. */
void weft__pool_unmap(struct weft__heap *heap, void *memory, size_t size);
void weft__large_close_quarantine(struct weft__pool *pool);
void weft__pool_list(struct weft__pool *pool, struct weft__slab *slab);
/* Returns false if a walker may be reading the slab; the pool then keeps it and frees it later. */
bool weft__pool_unlist(struct weft__pool *pool, struct weft__slab *slab);

static inline bool weft__pool_is_closed(struct weft__pool *pool)
{
    /* Closing attends every heap afterwards, so the attendance lock orders this. */
    return weft__load(&pool->closed, RELAXED);
}
