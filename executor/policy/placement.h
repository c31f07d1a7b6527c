/* Which worker gets a new task, and whom a thief looks at.
 *
 * This folder holds every scheduling rule, as pure functions. Nothing in it allocates, reads a
 * clock or touches shared memory, so the study in benches/stealing runs this very code. Each
 * state struct belongs to one thread at a time. */
#pragma once

#include "base/random.h"
#include "base/topology.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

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

/* Whether such a caller keeps to the worker that it chose last, which is awake and has `load`. The
 * caller needs a processor too, so it wakes no worker onto the last one unless a task would wait
 * long. */
static inline bool weft__policy_stays_with_worker(int spare_cpus, unsigned load,
                                                  unsigned long_backlog)
{
    return spare_cpus <= 1 && load < long_backlog;
}

/* Stealing */

/* One round of a search: every peer once, nearest first, from a random start at each distance. */
struct weft__victims {
    const struct weft__peer *peers;
    unsigned peer_count;
    unsigned begin, end; /* The peers at the current distance. */
    unsigned cursor, left;
    unsigned looks, looks_before; /* In all, and before the current distance. */
};

void weft__victims_start(struct weft__victims *victims, const struct weft__peer *peers,
                         unsigned peer_count);

/* Returns NULL at the end of the round. */
const struct weft__peer *weft__victims_next(struct weft__victims *victims,
                                            struct weft__random *random);

/* The thief has looked at the last one, which was awake. A round ends after a few looks, so going
 * idle costs the same on any machine; a peer that it passes over calls for help by itself. */
void weft__victims_count_look(struct weft__victims *victims);

#define WEFT__STEAL_MAX 128

/* How many of a victim's waiting tasks to take, at most WEFT__STEAL_MAX. Gives 0 for a small
 * backlog on another node; use the same test to decide whether a backlog is worth waking a peer
 * for, or staying awake for. Rescue must not ask: a stuck worker loses everything. */
unsigned weft__policy_steal_count(unsigned backlog, unsigned distance);
