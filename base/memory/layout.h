/* How blocks, slabs and heaps lie in memory. heap.h says who may touch them. */
#pragma once

#include "base/inbox.h"
#include "base/list.h"
#include "base/lock.h"
#include "base/memory/size_class.h"
#include "base/memory/source.h"

#define WEFT__SLAB_SIZE ((size_t)256 * 1024)
#define WEFT__BINS (2 * WEFT__SIZE_CLASSES) /* plain ones, then listed ones */

/* The start of every block. It is never poisoned. */
struct weft__block {
    struct weft__link link;
    WEFT__ATOMIC(uint32_t) liveness;
    uint32_t owners_word;
};

/* A slab is in one of three states:
 *
 * - current, while its bin allocates from it;
 * - full, from when it has no block left until one is freed;
 * - partial, from then until it becomes current again, or is empty and goes to the reserve.
 *
 * An allocation updates no count, since a slab that has run out is known to have every block in
 * use. A free only counts down `frees_left`, and the slab changes state when that reaches zero. */
struct weft__slab {
    /* Read by any thread that frees or walks. */
    struct weft__heap *heap;
    const void *quick_owner; /* `heap`, unless a memory checker must hear of each free */
    uint32_t block_size;
    uint32_t bin;
    WEFT__ATOMIC(uint32_t) carved; /* blocks made so far */
    struct weft__list listing;     /* under the pool's lock */

    /* Either `free`, or while the slab is current its bin's entry in the heap's `free`. */
    _Alignas(WEFT__CACHE_LINE) struct weft__link **free_list;
    struct weft__link *free;
    uint32_t frees_left; /* 1 if it is full, its blocks in use if partial, and any if current */
    bool is_full;
    struct weft__list vacancy; /* in its bin's `partial`, or in the pool's `deferred` */
};

/* Blocks that one worker has freed, on their way back to one other heap. */
struct weft__return_batch {
    struct weft__link *newest, *oldest; /* `newest` is NULL if it is empty */
    struct weft__return_batch *next_pending;
    uint32_t bytes;
    bool is_pending; /* it is on the heap's list of batches that may hold blocks */
};

/* Unused mappings of one size. */
struct weft__shelf {
    struct weft__link *top;
    uint32_t count;
    uint32_t idle; /* the lowest that `count` has been since the reserve last aged */
};

struct weft__reserve {
    struct weft__shelf shelves[1 + WEFT__LARGE_CLASSES]; /* slabs, then large blocks */
    size_t bytes;
    int64_t next_ageing;
};

struct weft__heap {
    struct weft__link *free[WEFT__BINS];
    struct weft__slab *current[WEFT__BINS];
    struct weft__list partial[WEFT__BINS];
    unsigned dense_slabs;        /* full ones, with every page touched */
    bool is_locked_while_parked; /* its worker is parked, but has kept the lock */
    struct weft__reserve reserve;
    struct {
        struct weft__return_batch
            *batches; /* by the destination's number; a shared heap has none */
        struct weft__return_batch *pending;
        size_t bytes;
    } outgoing;

    struct weft__source source;

    /* Constant, and read by any thread that frees. */
    _Alignas(WEFT__CACHE_LINE) struct weft__pool *pool;
    bool is_shared;

    /* Written by any thread. */
    _Alignas(WEFT__CACHE_LINE) struct weft__inbox returned;
    struct weft__inbox returned_large;
    struct weft__lock lock;
    WEFT__ATOMIC(uint64_t) references; /* see pool_core.h */
};

static inline struct weft__slab *weft__slab_of(const void *block)
{
    return (struct weft__slab *)(void *)((char *)block - (uintptr_t)block % WEFT__SLAB_SIZE);
}

static inline struct weft__block *weft__slab_block(struct weft__slab *slab, size_t number)
{
    return (struct weft__block *)(void *)((char *)(slab + 1) + number * slab->block_size);
}
