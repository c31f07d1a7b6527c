/* A heap's reserve: its empty slabs and free large blocks, kept so that a change in load calls no
 * allocator. A shelf is the free list for one size. The caller holds the heap's lock.
 *
 * A heap always keeps up to WEFT__RESERVE_KEPT bytes. It keeps more only while its worker holds the
 * lock and goes on using that surplus. Each shelf records how many of its mappings went unused for
 * a whole period, and ageing unmaps those. */
#pragma once

#include "base/memory/layout.h"

#define WEFT__RESERVE_KEPT ((size_t)4 * 1024 * 1024)
#define WEFT__SLAB_SHELF 0

/* The shelf for a mapping of `size` bytes, above WEFT__SMALL_MAX and up to WEFT__LARGE_MAX. */
static inline size_t weft__large_shelf(size_t size)
{
    return 1 + weft__size_class(size) - WEFT__SIZE_CLASSES;
}

static inline size_t weft__shelf_size(size_t shelf)
{
    return shelf == WEFT__SLAB_SHELF ? WEFT__SLAB_SIZE
                                     : weft__class_size(WEFT__SIZE_CLASSES + shelf - 1);
}

static inline bool weft__reserve_has_surplus(const struct weft__heap *heap)
{
    return heap->reserve.bytes > WEFT__RESERVE_KEPT;
}

/* Returns NULL if the shelf is empty. */
void *weft__reserve_take(struct weft__heap *heap, size_t shelf);

/* Overwrites the mapping's first word. Large blocks beyond WEFT__LARGE_MAX in all are given back at
 * once. */
void weft__reserve_put(struct weft__heap *heap, size_t shelf, void *mapping);

/* If the time has come, gives back the surplus that has lain idle since the last time. */
void weft__reserve_age(struct weft__heap *heap, int64_t now);

/* Gives back all but `kept` bytes, idle mappings first. */
void weft__reserve_trim(struct weft__heap *heap, size_t kept);
