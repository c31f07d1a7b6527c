/* What a pool's heaps share: the references that keep the pool, and the list of slabs that can be
 * walked. Any thread may call these.
 *
 * References are counted in two levels, so that threads which use different heaps share no count. A
 * heap has one for each of its mappings, one until the pool is closed, and one for each thread that
 * is handing it a block. The pool has one for each heap that has any. */
#pragma once

#include "base/memory/layout.h"
#include "base/memory/quarantine.h"

struct weft__pool {
    unsigned heap_count;   /* the workers' heaps, then the shared ones */
    unsigned shared_count; /* a power of two */
    struct weft__return_batch *batches;
    WEFT__ATOMIC(bool) closed;
    WEFT__ATOMIC(uint64_t) references;

    _Alignas(WEFT__CACHE_LINE) struct weft__lock lock;
    struct weft__list listed;   /* slabs; none leaves while there are walkers */
    struct weft__list deferred; /* listed slabs that emptied under a walker, by their `vacancy` */
    unsigned walkers;

    struct weft__quarantine quarantines[WEFT__SIZE_CLASSES], large_quarantine;

    struct weft__heap heaps[];
};

/* Between these two calls no listed slab is unmapped or reused, so the caller may read any listed
 * block, live or free. */
void weft__pool_hold_listed(struct weft__pool *pool);
void weft__pool_drop_listed(struct weft__pool *pool);

void weft__pool_retain(struct weft__pool *pool);
void weft__pool_release(struct weft__pool *pool);
/* Frees a closed pool whatever its references. Its mappings are then the caller's to give back. */
void weft__pool_abandon(struct weft__pool *pool);
/* The caller of weft__heap_retain has a block of the heap, or knows that the pool is open. */
void weft__heap_retain(struct weft__heap *heap);
void weft__heap_release(struct weft__heap *heap);

void *weft__pool_map(struct weft__heap *heap, size_t size, size_t alignment);
/* Maps one huge page that is unmapped in pieces of `piece_size`. NULL if the source has none. */
void *weft__pool_map_huge(struct weft__heap *heap, size_t piece_size);
/* The caller, or the open runtime, holds another reference. */
void weft__pool_unmap(struct weft__heap *heap, void *memory, size_t size);
void weft__pool_list(struct weft__pool *pool, struct weft__slab *slab);
/* Returns false if a walker may be reading the slab; the pool then keeps it and frees it later. */
bool weft__pool_unlist(struct weft__pool *pool, struct weft__slab *slab);

static inline bool weft__pool_is_closed(struct weft__pool *pool)
{
    /* Closing locks every heap after it sets the flag, so the heap's lock orders this load. */
    return weft__load(&pool->closed, RELAXED);
}
