/* Every scheduling choice, as pure functions of loads, topology and a random state.
 *
 * Nothing here allocates, reads a clock or touches shared memory, so the simulation runs this very
 * code. Each state struct belongs to one thread at a time. */
#pragma once

#include "base/random.h"
#include "base/topology.h"

#include <limits.h>
#include <stdbool.h>

/* Peers */

struct weft__peer {
    uint16_t worker;
    uint8_t distance; /* As weft__topology_distance gives it. */
};

/* Writes the other worker_count - 1 workers, nearest first, and returns that count. Worker w is
 * taken to run on cpus[w % cpu_count]. A NULL topology, for workers that are not bound to CPUs,
 * puts all of them in one group. */
unsigned weft__policy_list_peers(const struct weft__topology *topology, unsigned self,
                                 unsigned worker_count, struct weft__peer *peers);

/* Placement */

/* The load of a worker slot that is not running. It is never chosen. */
#define WEFT__LOAD_ABSENT UINT_MAX

struct weft__loads {
    unsigned (*read)(void *context, unsigned worker);
    void *context;
};

/* The lighter of two distinct random workers on the caller's node, the caller included; or a much
 * lighter one elsewhere if both are loaded. Returns -1 if no worker is running. */
int weft__policy_place(unsigned self, const struct weft__peer *peers, unsigned peer_count,
                       struct weft__loads loads, struct weft__random *random);

/* For a caller that is not a worker: the lighter of any two distinct workers, or -1. */
int weft__policy_place_from_outside(unsigned worker_count, struct weft__loads loads,
                                    struct weft__random *random);

/* Stealing */

/* One round of a search: every peer once, nearest first, from a random start at each distance. */
struct weft__victims {
    const struct weft__peer *peers;
    unsigned peer_count;
    unsigned begin, end; /* The peers at the current distance. */
    unsigned cursor, left;
};

void weft__victims_start(struct weft__victims *victims, const struct weft__peer *peers,
                         unsigned peer_count);

/* Returns NULL at the end of the round. */
const struct weft__peer *weft__victims_next(struct weft__victims *victims,
                                            struct weft__random *random);

#define WEFT__STEAL_MAX 128

/* How many of a victim's waiting tasks to take, at most WEFT__STEAL_MAX. Gives 0 for a small
 * backlog on another node; use the same test to decide whether a backlog is worth waking a peer
 * for, or staying awake for. Rescue must not ask: a stuck worker loses everything. */
unsigned weft__policy_steal_count(unsigned backlog, unsigned distance);

#define WEFT__PARK_NOW 0

/* How many spin hints to wait after `failed_rounds` (from 1) empty rounds, or WEFT__PARK_NOW. */
unsigned weft__policy_backoff(unsigned failed_rounds);

/* Whether one more worker may start searching. The first always may. */
bool weft__policy_may_search(unsigned searching, unsigned running);

/* Budget */

#define WEFT__BUDGET_START 64
#define WEFT__BUDGET_MAX 128

/* The next batch's budget, at least 1, after a batch of `ran` tasks took `elapsed_ns`. */
unsigned weft__policy_next_budget(unsigned budget, unsigned ran, uint64_t elapsed_ns);

/* Resizing */

/* Set the bounds, and zero the rest. */
struct weft__resizer {
    unsigned minimum, maximum;
    unsigned overloaded_samples, underused_samples;
};

struct weft__demand {
    unsigned running; /* Workers, parked ones included. */
    unsigned parked;
    uint64_t backlog; /* Stealable tasks waiting, over all workers. */
};

enum weft__resize {
    WEFT__RESIZE_SHRINK = -1,
    WEFT__RESIZE_KEEP,
    WEFT__RESIZE_GROW,
};

/* Takes samples at a steady pace, and says whether to add or retire one worker. */
enum weft__resize weft__policy_resize(struct weft__resizer *resizer, struct weft__demand demand);
