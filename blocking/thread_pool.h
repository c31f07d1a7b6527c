/* A thread pool: one queue of blocking calls, and the threads that make them. Any thread may call
 * these functions. pool.h says which pools a runtime has.
 *
 * Waking a thread for each call would cost the submitter a system call each time, and would start
 * threads for calls that are soon over. So the pool counts searchers, as Go's and Tokio's
 * schedulers do. A searcher is a promise that some thread will check the queue before it sleeps.
 * `state` holds that count and the count of queued calls, and obeys one rule:
 *
 *   Whoever would leave `state` with a call and no searcher adds a searcher in the same atomic
 *   step, and must then dispatch a thread to keep that promise.
 *
 * So no call is overlooked, and a burst of submissions makes one wake-up. A submitter needs the
 * lock only if it must dispatch and no thread is in `first_sleeper`. It:
 *
 * 1. counts its call in `admitted`, which enforces the queue's limit;
 * 2. pushes the call to `submitted`;
 * 3. counts the call in `state`, and dispatches a thread if the rule says so.
 *
 * To dispatch, it wakes the thread that slept last, so that surplus threads stay idle and retire.
 * If none sleeps, it starts a thread, outside the lock and one at a time. The pool itself then
 * holds the searcher (`holds_searcher`), until the start has ended or some thread runs out of work.
 * While all threads are busy, submitters therefore do nothing after step 3.
 *
 * A thread begins as a searcher. It:
 *
 * 1. takes the lock, and moves `submitted` to `queue`, a list from which a call can be withdrawn
 *    without a search;
 * 2. takes a call and stops searching, which by the rule dispatches the next thread if calls
 *    remain;
 * 3. makes the call, and becomes a searcher again;
 * 4. spins if another call is likely to come soon (spinning.h), and goes back to step 1.
 *
 * A thread that finds the queue empty stops searching and sleeps, and retires after `keep_alive`.
 * The last thread may retire only by setting WEFT__POOL_HAS_NO_THREAD while `admitted` counts no
 * call. A submitter that finds this flag starts a thread before it queues its call, so an accepted
 * call always runs. */
#pragma once

#include "base/inbox.h"
#include "base/thread.h"
#include "task/wakeup.h"

#include <weft/blocking.h>

struct weft__blocking_call {
    /* The pool owns these from submission until the call starts or is withdrawn. */
    union {
        struct weft__list link;
        struct weft__link submission;
    };
    const struct weft__blocking_call_methods {
        void (*run)(struct weft__blocking_call *call);
        /* Unless this is NULL, the thread calls it after `run`, to pass on the result. It should
         * not block, since the thread already counts as a searcher. The pool does not touch the
         * call once the last of the two has begun. */
        void (*report)(struct weft__blocking_call *call);
    } * methods;
};

struct weft__thread_pool;

struct weft__blocking_limits {
    unsigned threads, queue;
    int64_t keep_alive;
    const char *thread_name;
    const struct weft__topology *cpus; /* set if threads could inherit a worker's one CPU */
    /* A simulated pool starts no thread. It calls this instead, with its lock held, and holds the
     * searcher until the simulation calls weft__thread_pool_run_one. */
    void (*ask_for_turn)(struct weft__thread_pool *pool);
};

/* The settings that each of a pool's threads applies to itself when it starts. */
struct weft__thread_setup {
    const char *role; /* the end of its name */
    weft_blocking_priority priority;
    int64_t timer_slack; /* or 0 to keep its creator's */
    void (*on_start)(void *context), (*on_stop)(void *context);
    void *context;
    /* A new thread inherits its creator's priority, and whatever a hook has changed. So if this is
     * set, the pool's threads create no thread themselves. They ask the starter's thread, which is
     * unchanged, to do it. */
    struct weft__thread_pool *starter;
};

/* `admitted` holds two flags, and above them the number of calls that have been accepted and have
 * not started. */
enum {
    WEFT__POOL_HAS_NO_THREAD = 1 << 0,
    WEFT__POOL_IS_CLOSED = 1 << 1,
    WEFT__ADMITTED_CALL = 1 << 2,
};

/* The units of `state`. A thread can take a call before its submitter has counted it, so the count
 * of calls may be negative for a moment. */
#define WEFT__SEARCHER ((int64_t)1)
#define WEFT__QUEUED_CALL ((int64_t)1 << 32)

struct weft__sleeper {
    struct weft__list link;
    WEFT__ATOMIC(uint32_t) is_woken;
};

struct weft__thread_pool {
    /* These are constant while the pool is open. */
    struct weft__shared *shared;
    const struct weft__blocking_limits *limits;
    struct weft__thread_setup setup;

    _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(uint64_t) admitted;
    WEFT__ATOMIC(int64_t) state;
    struct weft__inbox submitted;
    /* The thread that slept last. A dispatcher may take it without the lock, but only a holder of
     * the lock stores one here. */
    WEFT__ATOMIC(struct weft__sleeper *) first_sleeper;
    WEFT__ATOMIC(int) submitter_cpu; /* where the latest call came from */

    /* The lock guards the rest, but threads add to `finished`, and read `started`, without it. */
    _Alignas(WEFT__CACHE_LINE) struct weft__lock lock;
    bool holds_searcher, is_starting, is_paused, has_exited;
    struct weft__list queue;
    struct weft__list sleepers; /* behind the first, the most recent first */
    WEFT__ATOMIC(uint64_t) started, finished;
    unsigned threads, idle;
    unsigned retiring; /* threads that will take no more calls, and are not among `threads` */
    /* A futex for threads that wait for `threads` or `retiring` to change. */
    WEFT__ATOMIC(uint32_t) broadcasts;
    weft__thread last_exited; /* each thread that exits joins the one before it */
};

/* Makes a pool that is closed. `limits` must be filled before the first submission. */
void weft__thread_pool_init(struct weft__thread_pool *pool, struct weft__shared *shared,
                            const struct weft__blocking_limits *limits);

/* For a pool that is new, or that weft__thread_pool_close has finished with. */
void weft__thread_pool_open(struct weft__thread_pool *pool, const struct weft__thread_setup *setup);

/* Refuses further calls, waits for those that it has, and joins every thread. */
void weft__thread_pool_close(struct weft__thread_pool *pool);

/* For a closed pool. A call can finish before its submitter has returned, so this waits for such
 * submitters. */
void weft__thread_pool_destroy(struct weft__thread_pool *pool);

enum weft__if_full {
    WEFT__REFUSE_IF_FULL,
    WEFT__WAIT_IF_FULL, /* the call queues beyond the limit, which is how it waits for room */
};

/* Returns 0 if the call will run; -ESHUTDOWN if the pool is closed; or -EAGAIN if it is refused, or
 * the pool has no thread and can start none. */
int weft__thread_pool_submit(struct weft__thread_pool *pool, struct weft__blocking_call *call,
                             enum weft__if_full if_full);

/* Takes back a call whose submission has returned 0, unless it has started. */
bool weft__thread_pool_withdraw(struct weft__thread_pool *pool, struct weft__blocking_call *call);

/* While a pool is paused, no call starts. */
void weft__thread_pool_set_paused(struct weft__thread_pool *pool, bool is_paused);

struct weft__blocking_counts {
    unsigned threads, idle_threads;
    uint64_t queued;
    uint64_t started, finished; /* a call counts as finished once it has reported */
};

struct weft__blocking_counts weft__thread_pool_count(struct weft__thread_pool *pool);

/* Has one of the pool's threads call `run`, unless that is NULL, and waits for that. Fails as a
 * submission does. */
int weft__thread_pool_call(struct weft__thread_pool *pool, void (*run)(void *), void *argument);

/* For a simulated pool. Makes one call on the calling thread, between the pool's hooks, and returns
 * whether there was one. `draw` chooses among the calls that would each have a thread by now. */
bool weft__thread_pool_run_one(struct weft__thread_pool *pool, unsigned draw);

/* The pool that the calling thread belongs to, or NULL. */
struct weft__thread_pool *weft__thread_pool_current(void);
