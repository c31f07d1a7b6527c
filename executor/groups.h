/* Scheduling groups: which of a worker's run queues has the next batch, and what that costs it. */
#pragma once

#include "executor/registry.h"

/* Any thread. */
static inline struct weft_group *weft__group_of(struct weft__shared *shared,
                                                const struct weft__task *task)
{
    return &WEFT__CONTAINER(shared, struct weft__registry, shared)
                ->groups[task->flags >> WEFT__GROUP_SHIFT];
}

/* The rest is for the worker's thread. */

struct weft__run_queue *weft__choose_among_groups(struct weft__worker *worker);

/* Returns the queue whose turn it is, or NULL if all are empty. */
static inline struct weft__run_queue *weft__choose_group(struct weft__worker *worker)
{
    if (weft__unlikely(weft__group_count(worker) > 1))
        return weft__choose_among_groups(worker);
    return weft__run_queue_is_empty(&worker->queue) ? NULL : &worker->queue;
}

/* Charges a finished batch to its group's debt and metrics. */
void weft__charge_group(const struct weft__worker *worker, struct weft__run_queue *queue,
                        const struct weft__batch_report *batch);
