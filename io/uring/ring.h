/* One worker's io_uring.
 *
 * `lock` guards both queues and each field that is not marked, so that the monitor can stand in for
 * a stuck owner and any thread can cancel. It is not held during io_uring_enter. Only the owner and
 * the monitor enter the ring, since a request depends on the thread that submitted it. */
#pragma once

#include "io/operation.h"
#include "io/uring/buffer_ring.h"

struct weft__uring {
    struct weft__io_driver base;
    struct weft__lock lock;
    struct io_uring queues;

    struct weft__list in_flight;            /* those that are being cancelled come first */
    struct weft__list to_submit, to_cancel; /* waiting for room in the submission queue */
    unsigned awaited;                       /* operations on those lists that have a task */
    bool has_missed;                        /* a cancellation has not found its target */

    struct weft__operation listening; /* for the doorbell */
    bool is_listening, was_rung;
    bool is_waiting; /* the owner is in `wait`, or has not polled since */

    bool has_company; /* the owner's: its tasks have queued something since it last entered */

    struct weft__buffer_ring receive_buffers;
    unsigned registered; /* how many of the pool's published regions */
    bool is_registration_refused;
};

/* On a worker whose backend has rings. */
static inline struct weft__uring *weft__own_ring(void)
{
    return WEFT__CONTAINER(weft__own_driver(), struct weft__uring, base);
}

/* The owner. Queues an operation for the next poll, and never fails. Its last completion fires
 * `completed`, or goes to its kind's `repeat`. */
void weft__uring_submit(struct weft__uring *ring, struct weft__operation *operation);

/* Any thread. Hastens that completion, unless it has come. `ring` is where it was last submitted.
 */
void weft__uring_cancel(struct weft__uring *ring, struct weft__operation *operation);

/* For a `prepare`: gives the index under which the ring knows the memory of a buffer of its own
 * runtime, or -1. A ring that does not know it yet soon will, if the kernel allows. */
int weft__uring_buffer_index(const struct weft__uring *ring, weft_buffer *buffer);

/* For the driver, with the lock held. */

void weft__uring_submit_locked(struct weft__uring *ring, struct weft__operation *operation);
void weft__uring_cancel_locked(struct weft__uring *ring, struct weft__operation *operation);
void weft__uring_cancel_all(struct weft__uring *ring);

/* After a miss. The kernel cannot find a request that is between a wake-up and its next wait, so
 * this queues the cancellations that are still wanted. Says whether any is queued. */
bool weft__uring_cancel_again(struct weft__uring *ring);

/* Shows the kernel as many entries as fit, and gives how many it has yet to take. */
unsigned weft__uring_flush(struct weft__uring *ring);

/* Completes what is in the completion queue. */
void weft__uring_reap(struct weft__uring *ring);

/* The owner. Registers the regions that the buffer pool has published since the last call. */
void weft__uring_pull_regions(struct weft__uring *ring);

static inline bool weft__uring_has_overflow(const struct weft__uring *ring)
{
    return !weft__list_is_empty(&ring->to_submit) || !weft__list_is_empty(&ring->to_cancel);
}
