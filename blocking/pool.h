/* All of a runtime's blocking pools. Any thread may call these. thread_pool.h says how one pool
 * works.
 *
 * Three pools are built in: one for the program's jobs, one for the I/O drivers' blocking system
 * calls, and one for name look-ups. The limits in the runtime's options apply to each separately.
 * So jobs cannot starve weft's own work, and a silent name server cannot starve file I/O. A pool
 * that has had no work for a while has no thread.
 *
 * When the program destroys a pool of its own, the runtime keeps the memory and reuses it for the
 * next. That is because an offload that is cancelled just as its job ends may still check the
 * pool's queue afterwards. */
#pragma once

#include "blocking/thread_pool.h"

#define WEFT__POOL_NAME_MAX 15

struct weft_blocking_pool {
    struct weft__thread_pool threads;
    struct weft_blocking_pool *next; /* constant */
    bool is_destroyed;               /* guarded by the lock in weft__blocking_pools */

    /* The program's pools only. They are constant while the pool is open. */
    struct weft__blocking_limits limits;
    char name[WEFT__POOL_NAME_MAX + 1];
};

struct weft__blocking_pools {
    struct weft_blocking_pool jobs, calls, lookups;
    struct weft__blocking_limits limits; /* of those three; set before the first job */
    /* The timer slack of the runtime's creator, which the pools' threads use. A worker's is far
     * smaller, and with it each sleep of a job would cost an interrupt of its own. */
    int64_t timer_slack;
    uint64_t job_signals; /* constant: see weft__unblock_job_signals */

    /* This pool's one thread starts threads for other pools: see weft__thread_setup. It has no
     * thread until a pool needs it. */
    struct weft__thread_pool starter;
    struct weft__blocking_limits starter_limits;

    struct weft__lock lock;           /* guards the rest; taken before any one pool's lock */
    struct weft_blocking_pool *first; /* the newest; the built-in ones come last */
    uint64_t finished_in_destroyed_pools;
    bool is_paused, is_closed;
};

void weft__blocking_init(struct weft__blocking_pools *pools, struct weft__shared *shared);

/* Joins every thread, once the calls are done, and frees the program's pools. No job may be
 * left. */
void weft__blocking_destroy(struct weft__blocking_pools *pools);

/* Only frees the program's pools. A simulated host that has crashed has no thread to join. */
void weft__blocking_abandon(struct weft__blocking_pools *pools);

/* For the I/O drivers. A call needs no memory and no task, and its queue has no limit. Returns 0 if
 * the call will run, or -EAGAIN if there is no thread and none can be started. */
int weft__blocking_submit_call(struct weft__blocking_pools *pools,
                               struct weft__blocking_call *call);

/* Takes back a call that has not started. */
bool weft__blocking_withdraw_call(struct weft__blocking_pools *pools,
                                  struct weft__blocking_call *call);

/* Where name look-ups are spawned. */
weft_blocking_pool *weft__lookup_pool(weft_runtime *runtime);

/* While the pools are paused no job starts, so that no job races with a test runtime's poll. */
void weft__blocking_set_paused(struct weft__blocking_pools *pools, bool is_paused);

/* Adds up every pool. Offloads that wait for room do not count as queued. */
struct weft__blocking_counts weft__blocking_count(struct weft__blocking_pools *pools);
