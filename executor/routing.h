/* Getting a task to a worker, and a worker's attention. Any thread may call these. */
#pragma once

#include "executor/registry.h"

/* Chooses a worker in service by the runtime's policy. `own` is the caller's worker, or NULL. */
struct weft__worker *weft__place(struct weft__registry *registry, struct weft__worker *own);

/* The same for a task that is not pinned, on a thread that is not one of the workers. */
struct weft__worker *weft__place_stealable_from_outside(struct weft__registry *registry);

/* Hands an owned task to another thread's worker, and wakes that if it is parked. */
void weft__deliver(struct weft__worker *to, struct weft__task *task);

/* Places each task of a chain afresh. */
void weft__pass_on(struct weft__registry *registry, struct weft__link *chain);

/* Wakes a worker, after publishing something that it checks before it parks. */
void weft__notify(struct weft__worker *worker);

/* Wakes a parked worker to watch `busy`, unless that has a watcher. A worker on another node is
 * called only for a backlog that it would cross for. */
void weft__call_watcher(struct weft__worker *busy, size_t backlog);

/* A worker has at most one watcher, so that idle workers spread over the busy ones. A call that is
 * missed in a race costs only time: the owner runs the tasks itself, or is found stuck. So there is
 * no fence here. */
static inline bool weft__could_use_watcher(const struct weft__worker *busy)
{
    return weft__load(&busy->registry->parked, RELAXED) > 0 &&
           !weft__load(&busy->is_watched, RELAXED);
}

/* The owner, when a running task has made one of its deques `length` long. */
static inline void weft__share(struct weft__worker *worker, size_t length)
{
    if (weft__unlikely(length >= worker->call_at) && weft__could_use_watcher(worker))
        weft__call_watcher(worker, length);
}
