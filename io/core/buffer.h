/* A runtime's I/O buffers: slabs cut into one power-of-two size each.
 *
 * Each worker keeps free buffers in a cache of its own, and trades with its node's depot in
 * batches. A buffer that another worker frees goes back to the one that took it. If it stayed,
 * buffers would drift from cache to cache, and the pool would grow under a steady load until all
 * were full. */
#pragma once

#include "base/inbox.h"
#include "base/lock.h"
#include "base/memory/layout.h"
#include "base/memory/quarantine.h"

#include <weft/buffer.h>

#define WEFT__BUFFER_SLAB_SIZE ((size_t)WEFT_BUFFER_MAX)
#define WEFT__SMALLEST_BUFFER ((size_t)4096)
#define WEFT__BUFFER_CLASSES 9
#define WEFT__RECEIVE_CLASS 3
#define WEFT__RECEIVE_BUFFER_SIZE (WEFT__SMALLEST_BUFFER << WEFT__RECEIVE_CLASS)
#define WEFT__BUFFER_NODES 33 /* one for unbound memory; higher nodes double up */

struct weft__buffer {
    _Alignas(WEFT__CACHE_LINE) weft_buffer visible;
    struct weft__buffer_slab *slab;    /* constant */
    struct weft__link link;            /* while it is free */
    struct weft__buffer_cache *origin; /* the cache that it last left */
    struct weft__operation *sender;    /* the driver's, while it lends the buffer */
    WEFT__ATOMIC(uint32_t) holders;    /* its user, and each send that the kernel has not let go */
    uint16_t size_class;               /* constant */
    uint16_t page; /* constant: how many of the smallest buffers come before its bytes */
};

/* Follows the memory that it describes. Constant. */
struct weft__buffer_slab {
    char *memory;
    struct weft__buffer_pool *pool;
    struct weft__heap *heap;
    struct weft__buffer_slab *next;
    unsigned size_class;
    struct weft__buffer buffers[];
};

struct weft__buffer_stack {
    struct weft__link *top;
    unsigned count;
};

/* One worker's. Zero is empty. */
struct weft__buffer_cache {
    struct weft__buffer_stack free[WEFT__BUFFER_CLASSES]; /* the owner's */

    /* Each is set under its depot's lock, when the owner first draws from that depot. */
    bool is_known_to_depot[WEFT__BUFFER_CLASSES];
    struct weft__buffer_cache *next[WEFT__BUFFER_CLASSES];

    _Alignas(WEFT__CACHE_LINE) struct weft__inbox returned[WEFT__BUFFER_CLASSES];
};

/* All that the workers of one node share for one size. */
struct weft__buffer_depot {
    _Alignas(WEFT__CACHE_LINE) struct weft__lock lock; /* guards the rest */
    struct weft__buffer_stack used, untouched;         /* the free buffers that are in no cache */
    struct weft__buffer_cache *caches;
    struct weft__buffer_slab *slabs;
};

struct weft__buffer_pool {
    struct weft__registry *registry; /* constant */
    struct weft__pool *memory;       /* constant */

    struct weft__quarantine quarantines[WEFT__BUFFER_CLASSES];
    struct weft__buffer_depot depots[WEFT__BUFFER_NODES][WEFT__BUFFER_CLASSES];
};

static inline struct weft__buffer_depot *weft__buffer_depot_of(struct weft__buffer_pool *pool,
                                                               const struct weft__heap *heap,
                                                               unsigned size_class)
{
    return &pool->depots[(heap->source.node + 1) % WEFT__BUFFER_NODES][size_class];
}

static inline struct weft__buffer *weft__buffer_of(weft_buffer *buffer)
{
    return WEFT__CONTAINER(buffer, struct weft__buffer, visible);
}

static inline unsigned weft__buffers_in_slab(unsigned size_class)
{
    return (unsigned)(WEFT__BUFFER_SLAB_SIZE / WEFT__SMALLEST_BUFFER) >> size_class;
}
