/* Taking work from other workers. Only the thief's thread may call these. */
#pragma once

#include "executor/registry.h"

/* A call has woken the thief to watch `victim`. */
void weft__search_answer(struct weft__worker *thief, struct weft__worker *victim);

/* Looks once at a few peers, and says whether it stole. Otherwise it may have begun to watch one.
 * With `only_foreground`, it leaves background groups alone. */
bool weft__search(struct weft__worker *thief, int64_t now, bool only_foreground);

/* Whether it is timing a task that waits at its victim. */
static inline bool weft__search_is_timing(const struct weft__worker *thief)
{
    return thief->search.marked;
}

/* Ends its watch, if it has one. */
void weft__search_stop(struct weft__worker *thief);

/* The same, when it has run out of patience. A victim that called it learns that that was vain. */
void weft__search_give_up(struct weft__worker *thief);

/* After the batch that follows a steal, tells the victim whether the steal paid. */
void weft__search_judge(struct weft__worker *thief, const struct weft__batch_report *batch);

/* For a busy worker of a runtime that has groups. Now and then it takes a task of each group that
 * it lacks from a peer that has several. */
void weft__mix_groups(struct weft__worker *thief, int64_t now);

/* Takes stealable tasks from each worker that the monitor has found stuck. */
void weft__relieve_stuck(struct weft__worker *thief);
