/* One worker's ring. Only its owner submits. The reactor's lock guards the completion queue. */
#pragma once

#include "io/drivers/posix/state.h"

#include <liburing.h>

struct weft__ring {
    struct weft__reactor reactor;
    struct io_uring queues;
    size_t lockable; /* constant: see locked_memory.h */
    size_t own_size; /* constant: what the queues count for against that */
    bool is_watched; /* the owner's: the ring is in the epoll set */

    WEFT__ATOMIC(size_t) lent_size; /* what the buffers of its zero-copy sends count for */
    WEFT__ATOMIC(bool) lacks_zero_copy;
    /* Counts its submissions, to order each request before the thread that reaps it. */
    WEFT__ATOMIC(uint32_t) enter_count;
};

static inline struct weft__ring *weft__ring_of(struct weft__reactor *reactor)
{
    return WEFT__CONTAINER(reactor, struct weft__ring, reactor);
}

/* These are methods of struct weft__ring_methods. */
struct weft__request *weft__ring_submit(struct weft__reactor *reactor, struct weft__request *batch);
void weft__ring_reap(struct weft__reactor *reactor);
void weft__ring_cancel(struct weft__reactor *reactor);
