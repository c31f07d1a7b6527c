/* Whose turn it is on one worker: which group runs, for how long, and which of its tasks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Groups
 *
 * They share a worker by start-time fair queueing. A batch puts its group in debt, by its length
 * over the group's weight. The group with the least debt runs next, and that much is forgiven to
 * all. So an idle group saves nothing up, but goes before whichever is keeping the worker busy. */

#define WEFT__DEFAULT_WEIGHT 100
#define WEFT__MOST_WEIGHT 10000

/* Whether a group goes before the best so far. */
bool weft__policy_group_precedes(uint64_t debt, bool is_background, uint64_t best_debt);

/* Shares hold over the whole runtime only if each worker has tasks of each busy group. So this
 * often, in nanoseconds, a busy worker looks at one peer for a group that it lacks. */
#define WEFT__MIXING_PERIOD 1000000

/* Whether it then takes one of the `backlog` tasks of that group, which leaves the peer one too. */
static inline bool weft__policy_mixes_in(size_t backlog, bool is_background)
{
    return backlog > 1 && !is_background;
}

/* The debt that `elapsed` nanoseconds cost a group. */
uint64_t weft__policy_group_charge(int64_t elapsed, unsigned weight, bool is_background);

/* The nanoseconds after which weft_yield_if_due yields. */
int64_t weft__policy_slice(bool is_background);

/* Batches */

#define WEFT__BUDGET_START 64
#define WEFT__BUDGET_MAX 128

/* The polls in the next batch, at least 1, after a batch of `ran` took `elapsed` nanoseconds. */
unsigned weft__policy_next_budget(unsigned budget, unsigned ran, int64_t elapsed, int64_t slice);

/* How many I/O events a worker takes after a batch of `ran` polls that has left `backlog` tasks.
 * Taking input faster than tasks use it only moves the queue from the kernel into buffers, which go
 * cold before the reply is sent. So a worker that is behind takes few enough to catch up. */
unsigned weft__policy_event_limit(unsigned ran, size_t backlog);

/* Tasks
 *
 * The newest child runs first, so a tree of tasks is walked depth first. Woken and pinned tasks
 * have turns that they cannot lose. */

#define WEFT__WOKEN_EVERY 4
#define WEFT__PINNED_EVERY 32

/* A woken task that spawns puts off the next one's turn until its children have run, or for this
 * many polls. Otherwise, under load, each request's children would bury those of the one before. */
#define WEFT__LONGEST_HOLD 512

/* The oldest child has a turn too, or a task that spawns for ever would starve it. But in a tree
 * each such turn opens one more branch, so any fixed share would make memory grow with the tree's
 * size. Once many children wait, a turn that spawns doubles the gap before the next if more are
 * waiting than ever. */
struct weft__aging {
    unsigned last_turn; /* the count of polls then */
    unsigned gap;       /* polls to wait from then, beyond the least */
    unsigned doublings;
    size_t widest; /* the most that have waited at such a turn, since few did */
};

bool weft__policy_oldest_is_due(const struct weft__aging *aging, unsigned polls);

/* The oldest of `waiting` children has had its turn. */
void weft__policy_oldest_ran(struct weft__aging *aging, unsigned polls, size_t waiting,
                             bool has_spawned);
