/* A worker's loop. Only the thread that has entered the worker may call these.
 *
 * Each iteration has these phases, from phases.h and idle.h:
 *
 * 1. Gather: steal from stuck workers, and move the inboxes into the run queues.
 * 2. Run: choose a group, poll a batch of its tasks, do the I/O that they asked for, fire timers.
 * 3. Tidy: free memory that has gone unused. If tasks remain, go back to step 1.
 * 4. Search: steal, or spin if work is likely to come.
 * 5. Park: announce it, check for work once more, and sleep in the driver.
 * 6. Poll I/O: take the events that ended the sleep, and fire timers.
 *
 * weft__worker_run repeats them until a condition, its goal, holds. A program that embeds the
 * runtime in its own event loop calls weft__worker_step for one iteration, and does the sleeping
 * itself. */
#pragma once

#include "executor/registry.h"

#define WEFT__STACK_FOR_AWAITS (64 * 1024)

/* Makes the worker's context the calling thread's, and returns the previous one. The caller already
 * holds the lock of the worker's heap. */
WEFT__INLINE struct weft__context *weft__worker_switch_to(struct weft__worker *worker)
{
    struct weft__context *previous = weft__here;

    weft__here = &worker->context;
    worker->context.stack_limit = (char *)__builtin_frame_address(0) - WEFT__STACK_FOR_AWAITS;
    return previous;
}

/* Does the same, but also locks the worker's heap and ends its park. weft__worker_exit undoes
 * it. */
struct weft__context *weft__worker_enter(struct weft__worker *worker);
void weft__worker_exit(struct weft__worker *worker, struct weft__context *previous);

struct weft__goal {
    /* The loop calls this before each batch, and after it announces a park. */
    bool (*is_reached)(struct weft__worker *worker, struct weft__goal *goal);
    int64_t deadline; /* on the real clock */
};

/* Runs tasks, timers and I/O. Returns false if the deadline comes first. */
bool weft__worker_run(struct weft__worker *worker, struct weft__goal *goal);

/* Runs one iteration without blocking, and returns the instant at which the next is due. The worker
 * stays parked afterwards, so that a wake-up makes its driver's descriptor readable. */
int64_t weft__worker_step(struct weft__worker *worker);
