/* Running a batch: the polls that a worker makes, all from one group, between two checks of its I/O
 * and timers. Only the worker's thread may call these. */
#pragma once

#include "executor/registry.h"

/* Polls a task that the caller owns, then finishes it, queues it again or leaves it suspended.
 * Returns false if the task yielded because the batch's time slice is over. */
bool weft__worker_run_task(struct weft__worker *worker, struct weft__task *task);

/* Does the same, and records the poll in the running trace. */
bool weft__trace_task(struct weft__worker *worker, struct weft__task *task);

/* Moves what other threads have sent into the worker's own queues. */
void weft__worker_drain_inboxes(struct weft__worker *worker);

/* Takes the next task of any group, or returns NULL. The seeded scheduler empties a worker with
 * this. */
struct weft__task *weft__worker_pick(struct weft__worker *worker);

/* Polls up to the queue's `batch_size` tasks. Fills in `report`, except for `elapsed` and
 * `system_calls`. */
void weft__worker_run_batch(struct weft__worker *worker, struct weft__run_queue *queue,
                            struct weft__batch_report *report);

/* Placement compares workers by their load: the number of live tasks whose home is the worker, with
 * a queued task counted three times. The owner publishes its part here, and a reader adds
 * `remote_arrivals`. */
static inline void weft__worker_publish_load(struct weft__worker *worker)
{
    int64_t residents =
        worker->local_arrivals - (int64_t)weft__load(&worker->context.finished, RELAXED);

    weft__store(&worker->load, residents + 2 * (int64_t)weft__worker_backlog(worker), RELAXED);
}
