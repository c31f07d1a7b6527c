/* The fastest ring that the kernel offers to a single thread. */
#pragma once

#include <err.h>
#include <errno.h>
#include <liburing.h>
#include <string.h>

static inline void ring_check(int result, const char *what)
{
    if (result < 0 && result != -EINTR)
        errx(1, "%s: %s", what, strerror(-result));
}

static inline void ring_open(struct io_uring *ring, unsigned entries)
{
    struct io_uring_params params = {
        .flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_SUBMIT_ALL |
                 IORING_SETUP_CQSIZE,
        .cq_entries = entries * 16,
    };
    ring_check(io_uring_queue_init_params(entries, ring, &params), "io_uring_setup");
    ring_check(io_uring_register_ring_fd(ring), "registering the ring");
}

static inline struct io_uring_sqe *ring_next(struct io_uring *ring)
{
    struct io_uring_sqe *sqe;
    while (!(sqe = io_uring_get_sqe(ring)))
        ring_check(io_uring_submit(ring), "io_uring_submit");
    return sqe;
}
