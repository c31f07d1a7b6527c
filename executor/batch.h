/* Running a batch of a worker's tasks. Only the worker's thread may call these. */
#pragma once

#include "executor/registry.h"

/* Polls an owned task, then finishes it, queues it again or lets it wait. Returns false if it has
 * used up the batch's slice. */
bool weft__worker_run_task(struct weft__worker *worker, struct weft__task *task);

/* The same, as an event of the trace that is being recorded. */
bool weft__trace_task(struct weft__worker *worker, struct weft__task *task);

/* Moves what other threads have sent into the worker's own queues. */
void weft__worker_sink_inboxes(struct weft__worker *worker);

/* Gives the next task of any group, or NULL. */
struct weft__task *weft__worker_pick(struct weft__worker *worker);

/* Runs up to the queue's budget of tasks, and reports all but the time and the system calls. */
void weft__worker_run_batch(struct weft__worker *worker, struct weft__run_queue *queue,
                            struct weft__batch_report *report);

/* Load is the tasks that live here, with extra weight for those that wait to run. */
static inline void weft__worker_publish_load(struct weft__worker *worker)
{
    int64_t residents = worker->taken_in - (int64_t)weft__load(&worker->context.finished, RELAXED);

    weft__store(&worker->load, residents + 2 * (int64_t)weft__worker_backlog(worker), RELAXED);
}
