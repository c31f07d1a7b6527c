/* All that tasks ask of the scheduler. The executor defines it. */
#pragma once

#include "base/thread.h"
#include "task/context.h"

struct weft__task;

/* Any thread. Queues a woken task that the caller owns. Never allocates or fails. */
void weft__schedule(struct weft__task *task);

/* The same, for a task that the end of its child has woken. It continues that child's work, so it
 * runs before the worker begins any other, and a tree of tasks is walked depth first. */
void weft__schedule_continuation(struct weft__task *task);

/* On a worker. Gives a new task a home: this worker, or with `place` the lighter of two. It is not
 * queued yet. */
void weft__schedule_assign(struct weft__context *here, struct weft__task *task, bool place);

/* On a worker. Queues a new task that has its home. */
void weft__schedule_new(struct weft__context *here, struct weft__task *task);

/* On a worker, after it has put a call in `here->forks`. */
void weft__schedule_fork(struct weft__context *here);

/* Any thread. A hint: how many of the processors that the runtime may use have no worker awake.
 * It is negative when the workers outnumber them. */
int weft__schedule_idle_cpus(const struct weft__shared *shared);

/* Any thread. Says that a task has ended off the workers, in case a shutdown waits for it. */
void weft__schedule_progress(struct weft__shared *shared);

/* Any thread. weft__thread_start, but the thread never inherits a CPU mask that rescue narrowed. */
int weft__schedule_start_thread(weft__thread *thread, void *(*run)(void *), void *argument);
