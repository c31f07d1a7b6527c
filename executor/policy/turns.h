/* Whose turn it is on one worker: which group runs, for how long, and which of its tasks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Groups
 *
 * Groups share a worker by start-time fair queueing. Each batch adds to its group's debt: the
 * batch's duration divided by the group's weight. The group with the least debt runs next, and that
 * amount is subtracted from every group's debt. So an idle group builds up no credit, but when it
 * wakes it runs before the group that has kept the worker busy. */

#define WEFT__DEFAULT_WEIGHT 100
#define WEFT__MOST_WEIGHT 10000

/* Whether a group goes before the best so far. */
bool weft__policy_group_precedes(uint64_t debt, bool is_background, uint64_t best_debt);

/* Weights hold across the whole runtime only if each worker has tasks of each busy group. So this
 * often, in nanoseconds, a busy worker checks one peer for a group that it has no task of. */
#define WEFT__BALANCING_PERIOD 1000000

/* Whether the worker steals one of the peer's `backlog` tasks of that group. The peer must keep one
 * too. */
static inline bool weft__policy_steals_for_group(size_t backlog, bool is_background)
{
    return backlog > 1 && !is_background;
}

/* The debt that `elapsed` nanoseconds cost a group. */
uint64_t weft__policy_group_charge(int64_t elapsed, unsigned weight, bool is_background);

/* The nanoseconds after which weft_yield_if_due yields. */
int64_t weft__policy_slice(bool is_background);

/* Batches */

#define WEFT__FIRST_BATCH_SIZE 64
#define WEFT__MAX_BATCH_SIZE 128

/* The polls in the next batch, at least 1, after a batch of `ran` took `elapsed` nanoseconds. */
unsigned weft__policy_next_batch_size(unsigned batch_size, unsigned ran, int64_t elapsed,
                                      int64_t slice);

/* Returns how many I/O events a worker takes after a batch of `ran` polls that has left `backlog`
 * tasks. Taking input faster than tasks consume it only moves the queue from the kernel into
 * buffers, which leave the cache before the reply is sent. So a worker that is behind takes few
 * enough events to catch up. */
unsigned weft__policy_event_limit(unsigned ran, size_t backlog);

/* Tasks
 *
 * The newest child runs first, so a tree of tasks is walked depth first. So that children cannot
 * starve the others, woken and pinned tasks each get one pick in so many. */

#define WEFT__WOKEN_EVERY 4
#define WEFT__PINNED_EVERY 32

/* If a woken task spawns, the next woken task waits until those children have run, or for this many
 * polls. Otherwise, under load, each request's children would be pushed on top of the previous
 * request's, and the earliest request would finish last. */
#define WEFT__LONGEST_HOLD 512

/* The oldest child gets a turn too, or a task that spawns for ever would starve it. But in a tree
 * each such turn opens one more branch, so at any fixed rate memory would grow with the tree's
 * size. So once many children are queued, the gap between these turns doubles each time that one of
 * them spawns while the queue is longer than ever before. */
struct weft__aging {
    unsigned last_turn; /* the run queue's count of picks at the last such turn */
    unsigned gap;       /* extra polls to wait before the next */
    unsigned doublings;
    size_t widest; /* the longest queue at such a turn, since it was last short */
};

bool weft__policy_oldest_is_due(const struct weft__aging *aging, unsigned polls);

/* Records that the oldest of `waiting` children has had its turn. */
void weft__policy_oldest_ran(struct weft__aging *aging, unsigned polls, size_t waiting,
                             bool has_spawned);
