/* One worker's io_uring. Only its owner submits entries. Any thread that holds the reactor's lock
 * may reap completions. */
#pragma once

#include "io/drivers/posix/state.h"

#include <liburing.h>

struct weft__uring {
    struct weft__reactor reactor;
    struct io_uring queues;
    size_t lockable;    /* constant: see locked_memory.h */
    size_t queues_size; /* constant: the locked memory charged for the queues */
    bool is_registered; /* the owner's: the ring is in the epoll set */

    WEFT__ATOMIC(size_t) zero_copy_size; /* the locked memory charged for zero-copy sends */
    WEFT__ATOMIC(bool) lacks_zero_copy;  /* the kernel is too old for it */
    /* Counts its submissions, to order each request before the thread that reaps it. */
    /* Counts its submissions, to order each request before the thread that reaps it. */
    WEFT__ATOMIC(uint32_t) enter_count;
};

static inline struct weft__uring *weft__uring_of(struct weft__reactor *reactor)
{
    return WEFT__CONTAINER(reactor, struct weft__uring, reactor);
}

/* These are methods of struct weft__uring_methods. */
struct weft__request *weft__uring_submit(struct weft__reactor *reactor,
                                         struct weft__request *batch);
void weft__uring_reap(struct weft__reactor *reactor);
void weft__uring_cancel(struct weft__reactor *reactor);
