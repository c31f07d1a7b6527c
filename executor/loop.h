/* A worker's loop. Only the thread that has entered the worker may call these. */
#pragma once

#include "executor/registry.h"

#define WEFT__STACK_FOR_AWAITS (64 * 1024)

/* For a thread that attends the worker's heap. Gives the context that the thread had. */
WEFT__INLINE struct weft__context *weft__worker_switch_to(struct weft__worker *worker)
{
    struct weft__context *previous = weft__here;

    weft__here = &worker->context;
    worker->context.stack_limit = (char *)__builtin_frame_address(0) - WEFT__STACK_FOR_AWAITS;
    return previous;
}

/* Makes the calling thread the worker's, and gives the context that it had. */
struct weft__context *weft__worker_enter(struct weft__worker *worker);
void weft__worker_exit(struct weft__worker *worker, struct weft__context *previous);

struct weft__goal {
    /* Checked before each batch, and after announcing a park. */
    bool (*is_reached)(struct weft__worker *worker, struct weft__goal *goal);
    int64_t deadline; /* on the real clock */
};

/* Runs tasks, timers and I/O. Returns false if the deadline comes first. */
bool weft__worker_run(struct weft__worker *worker, struct weft__goal *goal);

/* One round that does not block, for a host's event loop. The worker stays parked afterwards, so
 * that a wake-up makes its driver's descriptor readable. Gives when the next round is due. */
int64_t weft__worker_step(struct weft__worker *worker);
