/* A runtime's I/O buffers: regions cut into one power-of-two size each.
 *
 * Each worker keeps free buffers in a cache of its own, and trades with its node's depot in
 * batches. A buffer that another worker frees goes back to the one that took it. If it stayed,
 * buffers would drift from cache to cache, and the pool would grow under a steady load until all
 * were full. */
#pragma once

#include "base/inbox.h"
#include "base/lock.h"
#include "base/memory/quarantine.h"

#include <weft/buffer.h>

#define WEFT__REGION_SIZE ((size_t)WEFT_BUFFER_MAX)
#define WEFT__SMALLEST_BUFFER ((size_t)4096)
#define WEFT__BUFFER_CLASSES 9
#define WEFT__RECEIVE_BUFFER_SIZE ((size_t)32 * 1024)
#define WEFT__MOST_PUBLISHED_REGIONS 256
#define WEFT__BUFFER_NODES 33 /* one for unbound memory; higher nodes double up */

struct weft__buffer {
    _Alignas(WEFT__CACHE_LINE) weft_buffer visible;
    struct weft__buffer_region *region; /* constant */
    struct weft__link link;             /* while it is free */
    struct weft__buffer_cache *taker;   /* the cache that it last left */
    struct weft__operation *sender;     /* under the lock of the ring that it is lent to */
    WEFT__ATOMIC(uint32_t) holders;     /* its user, and each send that the kernel has not let go */
};

/* Follows the memory that it describes. Constant unless marked. */
struct weft__buffer_region {
    char *memory;
    struct weft__buffer_pool *pool;
    struct weft__heap *heap;
    struct weft__buffer_region *next;
    unsigned size_class;
    WEFT__ATOMIC(int) slot; /* its place in `published`, or -1; written under the pool's lock */
    struct weft__buffer buffers[];
};

struct weft__buffer_stack {
    struct weft__link *top;
    unsigned count;
};

/* One worker's. Zero is empty. */
struct weft__buffer_cache {
    struct weft__buffer_stack free[WEFT__BUFFER_CLASSES]; /* the owner's */

    /* Set under the pool's lock, when the owner first takes a buffer. */
    const struct weft__heap *heap;
    struct weft__buffer_cache *next;

    _Alignas(WEFT__CACHE_LINE) struct weft__inbox returned[WEFT__BUFFER_CLASSES];
};

/* The free buffers of one size and node that are in no cache. */
struct weft__buffer_depot {
    struct weft__buffer_stack used, untouched;
};

struct weft__buffer_pool {
    struct weft__registry *registry; /* constant */
    struct weft__pool *memory;       /* constant */
    unsigned publication_limit;      /* constant */

    /* Regions for each ring to register. Entries below the count are constant. */
    WEFT__ATOMIC(uint32_t) published_count;
    struct weft__buffer_region *published[WEFT__MOST_PUBLISHED_REGIONS];

    struct weft__quarantine quarantines[WEFT__BUFFER_CLASSES];

    _Alignas(WEFT__CACHE_LINE) struct weft__lock lock; /* guards the rest */
    struct weft__buffer_depot depots[WEFT__BUFFER_NODES][WEFT__BUFFER_CLASSES];
    struct weft__buffer_cache *caches;
    struct weft__buffer_region *regions;
};

static inline struct weft__buffer *weft__buffer_of(weft_buffer *buffer)
{
    return WEFT__CONTAINER(buffer, struct weft__buffer, visible);
}

static inline unsigned weft__buffers_in_region(unsigned size_class)
{
    return (unsigned)(WEFT__REGION_SIZE / WEFT__SMALLEST_BUFFER) >> size_class;
}

void weft__buffer_pool_init(struct weft__buffer_pool *pool, struct weft__registry *registry);
void weft__buffer_pool_destroy(struct weft__buffer_pool *pool);

/* Maps a region on `heap`'s node, and leaves its buffers to the caller. NULL without memory. */
struct weft__buffer_region *weft__buffer_region_add(struct weft__buffer_pool *pool,
                                                    struct weft__heap *heap, unsigned size_class);

/* On a worker. Gives NULL without memory. `capacity` is at most WEFT_BUFFER_MAX. */
weft_buffer *weft__buffer_take(size_t capacity);

/* Any thread that holds it. Each hold ends with weft__buffer_drop. */
void weft__buffer_hold(struct weft__buffer *buffer);
void weft__buffer_drop(struct weft__buffer *buffer);

/* Any thread. Asks the rings to register the buffer's region, and gives its slot or -1. Registering
 * locks memory, so it waits until an operation can gain by it. */
int weft__buffer_publish(weft_buffer *buffer);
