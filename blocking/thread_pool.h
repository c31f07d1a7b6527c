/* One queue of blocking calls, and the threads that make them. Any thread may call these functions.
 *
 * A submitter takes no lock. It counts a place in the queue, pushes its call to `arrivals`, and
 * counts the call in `state`. The threads share a lock, under which they move arrivals to a list,
 * so that a call can be withdrawn without a search. A busy thread takes that lock once for each
 * call.
 *
 * `state` also counts *seekers*: promises that some thread will look at the queue. Whoever would
 * leave the word with a call and no seeker adds a seeker in the same atomic step, and must then
 * summon a thread to keep that promise. So no call is overlooked, and a burst of submissions makes
 * one wake-up: each thread that takes a call summons the next. Waking a thread for each call would
 * cost the submitter a system call each time, and start threads for calls that are soon over.
 *
 * The summoner wakes the thread that slept last, so that spare threads grow old and retire. With no
 * sleeper it starts a thread, outside the lock and one at a time, and marks the pool short-handed:
 * the pool itself holds the seeker until a thread runs out of work or the start has ended.
 * Submitters therefore leave a pool alone while all its threads are busy.
 *
 * The last thread retires only by marking `places` while that counts nothing. A submitter who finds
 * the mark starts a thread before it queues its call, so a call that was accepted always runs. */
#pragma once

#include "base/inbox.h"
#include "base/thread.h"
#include "task/wakeup.h"

#include <weft/blocking.h>

struct weft__blocking_call {
    /* The pool's, from submission until the call starts or is withdrawn. */
    union {
        struct weft__list link;
        struct weft__link arrival;
    };
    const struct weft__blocking_call_methods {
        void (*run)(struct weft__blocking_call *call);
        /* Follows `run` unless it is NULL, and should not block. The pool does not touch the call
         * once the last of the two has begun. */
        void (*report)(struct weft__blocking_call *call);
    } * methods;
};

struct weft__thread_pool;

struct weft__blocking_limits {
    unsigned threads, queue;
    int64_t keep_alive;
    const char *thread_name;
    const struct weft__topology *cpus; /* set if threads could inherit a worker's one CPU */
    /* A simulated pool starts no thread. It calls this instead, with its lock held, and stays
     * short-handed until the simulation answers with weft__thread_pool_run_one. */
    void (*ask_for_turn)(struct weft__thread_pool *pool);
};

/* What each thread of a pool does to itself. */
struct weft__thread_setup {
    const char *role; /* the end of its name */
    weft_blocking_priority priority;
    int64_t timer_slack; /* or 0 to keep its creator's */
    void (*on_start)(void *context), (*on_stop)(void *context);
    void *context;
    /* A new thread inherits its creator's priority, and whatever a hook has changed. So if this is
     * set, the pool's threads create none themselves, but ask this pool's thread to. */
    struct weft__thread_pool *starter;
};

/* `places` is a count in units of WEFT__PLACE, with two flags. */
enum {
    WEFT__POOL_HAS_NO_THREAD = 1 << 0,
    WEFT__POOL_IS_CLOSED = 1 << 1,
    WEFT__PLACE = 1 << 2,
};

/* The units of `state`. A thread can take a call before its submitter has counted it, so the count
 * of calls may be negative for a moment. */
#define WEFT__SEEKER ((int64_t)1)
#define WEFT__READY_CALL ((int64_t)1 << 32)

struct weft__sleeper {
    struct weft__list link;
    WEFT__ATOMIC(uint32_t) is_summoned;
};

struct weft__thread_pool {
    /* These are constant while the pool is open. */
    struct weft__shared *shared;
    const struct weft__blocking_limits *limits;
    struct weft__thread_setup setup;

    _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(uint64_t) places;
    WEFT__ATOMIC(int64_t) state;
    struct weft__inbox arrivals;
    /* A summoner may empty this without the lock. Only a holder of the lock fills it. */
    WEFT__ATOMIC(struct weft__sleeper *) first_sleeper;
    WEFT__ATOMIC(int) submitter_cpu; /* where the latest call came from */

    /* The lock guards the rest, but threads add to `finished`, and read `started`, without it. */
    _Alignas(WEFT__CACHE_LINE) struct weft__lock lock;
    bool is_short_handed, is_starting, is_held, has_exited;
    struct weft__list queue;
    struct weft__list sleepers; /* behind the first, the most recent first */
    WEFT__ATOMIC(uint64_t) started, finished;
    unsigned threads, idle;
    unsigned retiring; /* threads that will take no more calls, and are not among `threads` */
    WEFT__ATOMIC(uint32_t) announcements; /* a futex, for those who wait on these counts */
    weft__thread last_exited;             /* each thread that exits joins the one before it */
};

/* Makes a pool that is closed. `limits` must be filled before the first submission. */
void weft__thread_pool_init(struct weft__thread_pool *pool, struct weft__shared *shared,
                            const struct weft__blocking_limits *limits);

/* For a pool that is new, or that weft__thread_pool_close has finished with. */
void weft__thread_pool_open(struct weft__thread_pool *pool, const struct weft__thread_setup *setup);

/* Refuses further calls, waits for those that it has, and joins every thread. */
void weft__thread_pool_close(struct weft__thread_pool *pool);

/* For a closed pool. Waits for submitters whose calls have run, but who have yet to return. */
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

/* While a pool is held, no call starts. */
void weft__thread_pool_hold(struct weft__thread_pool *pool, bool is_held);

struct weft__blocking_counts {
    unsigned threads, idle_threads;
    uint64_t queued;
    uint64_t started, finished; /* a call counts as finished once it has reported */
};

struct weft__blocking_counts weft__thread_pool_count(struct weft__thread_pool *pool);

/* Has one of the pool's threads call `run`, unless that is NULL, and waits for that. Fails as a
 * submission does. */
int weft__thread_pool_call(struct weft__thread_pool *pool, void (*run)(void *), void *argument);

/* For a simulated pool. Makes one call on the calling thread, between the pool's hooks, and says
 * whether there was one. `draw` chooses among the calls that would each have a thread by now. */
bool weft__thread_pool_run_one(struct weft__thread_pool *pool, unsigned draw);

/* The pool that the calling thread belongs to, or NULL. */
struct weft__thread_pool *weft__thread_pool_current(void);
