/* Taking tasks from another worker. Only the thief's thread may call these. An idle worker decides
 * when to in search.h, and a busy one in the last two functions here. */
#pragma once

#include "executor/registry.h"

static inline bool weft__may_steal(const struct weft__worker *thief)
{
    return thief->registry->steals && thief->runs_stealable && !weft__is_spare(thief);
}

static inline void weft__count_steals(struct weft__worker *thief, unsigned distance, size_t taken)
{
    unsigned kind = distance < WEFT__DISTANCE_REMOTE ? distance : WEFT__DISTANCE_REMOTE;

    weft__count(&thief->counters.steals[kind], taken);
}

/* These three queue what they take on the thief, and return how many tasks that was. */

/* Takes up to `most` of the oldest tasks in `queue`, woken ones first. At most `most_children` of
 * them come from its `fresh` deque. */
size_t weft__steal_queued(struct weft__worker *thief, struct weft__worker *victim,
                          struct weft__run_queue *queue, size_t most, size_t most_children);

/* Takes the oldest forked call that the victim has on offer, and makes a task of it. */
size_t weft__steal_fork(struct weft__worker *thief, struct weft__worker *victim);

/* Takes everything in the victim's injector. */
size_t weft__steal_injector(struct weft__worker *thief, struct weft__worker *victim);

/* A busy worker calls this if the runtime has several groups. Once in each WEFT__BALANCING_PERIOD,
 * it picks a peer and steals one task of each group that it has none of. */
void weft__balance_groups(struct weft__worker *thief, int64_t now);

/* Steals from the workers that the monitor has found stuck. */
void weft__steal_from_stuck(struct weft__worker *thief);
