/* Getting a task to a worker, and a worker's attention. Any thread may call these. */
#pragma once

#include "executor/registry.h"

/* Chooses a worker in service by the runtime's policy. `own` is the caller's worker, or NULL. */
struct weft__worker *weft__place(struct weft__registry *registry, struct weft__worker *own);

/* Hands an owned task to another thread's worker, and wakes that if it is parked. */
void weft__deliver(struct weft__worker *to, struct weft__task *task);

/* Places each task of a chain afresh. */
void weft__pass_on(struct weft__registry *registry, struct weft__link *chain);

/* Wakes a worker, after publishing something that it checks before it parks. */
void weft__notify(struct weft__worker *worker);

/* Wakes a parked worker to steal, nearest to `busy` first. Says whether there was one. */
bool weft__call_helper(struct weft__worker *busy, size_t backlog);

/* The owner, when `backlog` stealable tasks wait. A call that is missed in a race costs only time:
 * the owner runs the tasks itself, or is found stuck. So there is no fence here. */
static inline void weft__share(struct weft__worker *worker, size_t backlog)
{
    struct weft__registry *registry = worker->registry;

    if (backlog >= weft__load(&worker->share_at, RELAXED) &&
        weft__load(&registry->parked, RELAXED) > 0 &&
        weft__load(&registry->searching, RELAXED) == 0)
        weft__call_helper(worker, backlog);
}
