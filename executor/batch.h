/* Running a batch of a worker's tasks. Only the worker's thread may call these. */
#pragma once

#include "executor/registry.h"

/* Polls an owned task, then finishes it, queues it again or lets it wait. */
void weft__worker_run_task(struct weft__worker *worker, struct weft__task *task);

/* Moves what other threads have sent into the worker's own queues. */
void weft__worker_sink_inboxes(struct weft__worker *worker);

/* Gives the next task by the worker's order, or NULL. */
struct weft__task *weft__worker_pick(struct weft__worker *worker);

/* Runs up to a budget of tasks, and gives how many. */
unsigned weft__worker_run_batch(struct weft__worker *worker);

/* The same, through a function that wraps weft__worker_run_task. */
typedef void weft__task_runner(struct weft__worker *worker, struct weft__task *task);
unsigned weft__worker_run_batch_with(struct weft__worker *worker, weft__task_runner *run);

/* Load is the tasks that live here, with extra weight for those that wait to run. */
static inline void weft__worker_publish_load(struct weft__worker *worker)
{
    int64_t residents = worker->taken_in - (int64_t)weft__load(&worker->context.finished, RELAXED);

    weft__store(&worker->load, residents + 2 * (int64_t)weft__worker_backlog(worker), RELAXED);
}
