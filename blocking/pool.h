/* All of a runtime's blocking pools. Any thread may call these.
 *
 * Three are built in, and each has the limits of the runtime's options to itself: one for the
 * program's jobs, one for the I/O drivers' calls, and one for look-ups. So jobs cannot starve
 * weft's own work, and a silent name server cannot starve files. A pool with no work has no thread.
 *
 * A pool that the program has destroyed keeps its memory until the runtime goes, and is used again.
 * An offload that is cancelled just as its job ends may therefore still look in the pool's queue.
 */
#pragma once

#include "blocking/thread_pool.h"

#define WEFT__POOL_NAME_MAX 15

struct weft_blocking_pool {
    struct weft__thread_pool threads;
    struct weft_blocking_pool *next; /* constant */
    bool is_vacant;                  /* under the runtime's pools' lock */

    /* The program's pools only. They are constant while the pool is open. */
    struct weft__blocking_limits limits;
    char name[WEFT__POOL_NAME_MAX + 1];
};

struct weft__blocking_pool {
    struct weft_blocking_pool jobs, calls, lookups;
    struct weft__blocking_limits limits; /* of those three; set before the first job */
    /* Constant: that of the runtime's creator. With a worker's, which is far less, each sleep of a
     * job would take an interrupt of its own. */
    int64_t timer_slack;
    uint64_t job_signals; /* constant: see weft__admit_signals */

    /* Its one thread starts others: see weft__thread_setup. It is started when first needed. */
    struct weft__thread_pool starter;
    struct weft__blocking_limits starter_limits;

    struct weft__lock lock;           /* comes before any one pool's, and guards the rest */
    struct weft_blocking_pool *first; /* the newest; the built-in ones come last */
    uint64_t finished_in_vacant_pools;
    bool is_held, is_closed;
};

void weft__blocking_init(struct weft__blocking_pool *pools, struct weft__shared *shared);

/* Joins every thread, once the calls are done, and frees the program's pools. No job may be left.
 */
void weft__blocking_destroy(struct weft__blocking_pool *pools);

/* Only frees the program's pools. A simulated host that has crashed has no thread to join. */
void weft__blocking_abandon(struct weft__blocking_pool *pools);

/* For the I/O drivers. A call needs no memory and no task, and its queue has no limit. Returns 0 if
 * the call will run, or -EAGAIN if there is no thread and none can be started. */
int weft__blocking_submit_call(struct weft__blocking_pool *pools, struct weft__blocking_call *call);

/* Takes back a call that has not started. */
bool weft__blocking_withdraw_call(struct weft__blocking_pool *pools,
                                  struct weft__blocking_call *call);

/* Where name look-ups are spawned. */
weft_blocking_pool *weft__lookup_pool(weft_runtime *runtime);

/* While the pools are held no job starts, so a test runtime's poll races with none. */
void weft__blocking_hold(struct weft__blocking_pool *pools, bool is_held);

/* Adds up every pool. Offloads that wait for room do not count as queued. */
struct weft__blocking_counts weft__blocking_count(struct weft__blocking_pool *pools);
