/* A runtime's pool of I/O buffers. Each slab is cut into buffers of one power-of-two size class.
 *
 * A free buffer is in one of three places:
 *
 * - A worker's cache, in `free`. Only that worker touches it, with no lock.
 * - That cache's `returned` inbox. Any worker may push there.
 * - The depot for its NUMA node and size class, under the depot's lock.
 *
 * 1. A worker takes a buffer from its cache. If that is empty, the worker refills it from its
 *    inbox, or else from the depot, or else from a new slab.
 * 2. The buffer starts with one reference, and each zero-copy send adds one until the kernel has
 *    finished with the bytes.
 * 3. Whoever drops the last reference returns the buffer to the cache that it came from: directly
 *    on that cache's worker, and through the inbox on another. A thread that is no worker puts it
 *    in the depot.
 * 4. A worker whose cache is full spills a batch to the depot.
 *
 * If a worker kept the buffers that it freed for others, they would drift from cache to cache, and
 * the pool would grow under a steady load until every cache was full. */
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
    struct weft__operation *sender;    /* the zero-copy send that is using it, if any */
    WEFT__ATOMIC(uint32_t) references; /* the program's, and one for each zero-copy send */
    uint16_t size_class;               /* constant */
    uint16_t page; /* constant: how many of the smallest buffers come before its bytes */
};

/* A slab's header, which comes right after the buffers' bytes in the same mapping. Constant. */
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

/* One worker's free buffers. All zeroes is an empty cache. */
struct weft__buffer_cache {
    struct weft__buffer_stack free[WEFT__BUFFER_CLASSES]; /* the owner's */

    /* The depot keeps a list of the caches that draw from it, so that it can empty their inboxes.
     * The owner sets these under the depot's lock, when it first draws from that depot. */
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
