/* One worker slot. It lasts as long as the runtime, while threads may come and go.
 *
 * Plain fields belong to the slot's thread unless marked. What other threads write is kept off the
 * cache lines that a poll touches. */
#pragma once

#include "base/counter.h"
#include "base/random.h"
#include "base/thread.h"
#include "executor/delays.h"
#include "executor/driver.h"
#include "executor/parking.h"
#include "executor/policy/placement.h"
#include "executor/policy/rescue.h"
#include "executor/policy/sharing.h"
#include "executor/run_queue.h"
#include "executor/service.h"
#include "executor/steering.h"
#include "executor/trace_lane.h"
#include "task/scheduler.h"
#include "time/wheel.h"

#include <weft/group.h>

#define WEFT__DISTANCE_KINDS (WEFT__DISTANCE_REMOTE + 1)

struct weft__worker_counters {
    struct weft__counter polls, parks, placements, timers_fired, refused_cpu_bindings;
    struct weft__counter steals[WEFT__DISTANCE_KINDS]; /* tasks that it took, by distance */
    struct weft__counter rescued_tasks;                /* tasks that it took from stuck workers */
    struct weft__counter stalls;                       /* written by the monitor */
};

/* An idle worker's watch on a busy one. executor/stealing.c keeps it. */
struct weft__search {
    struct weft__worker *victim; /* whose `is_watched` this worker has set, or NULL */
    bool was_called;             /* the victim asked for it, and learns whether that paid */

    struct weft__run_queue *marked; /* the victim's queue in which a task is waiting, or NULL */
    struct weft__queue_mark mark;
    int64_t due; /* when that task will have waited long enough */

    struct weft__worker *robbed; /* the victim of a steal that has yet to be judged, or NULL */
    unsigned stolen;
    struct weft__worker *last_robbed; /* until a search fails, since it may well have more */
    unsigned round; /* changes when a search ends, and decides whom the next looks at */
};

struct weft__worker {
    struct weft__context context;

    /* Constant, and read by any thread. */
    _Alignas(WEFT__CACHE_LINE) struct weft__registry *registry;
    struct weft__driver *driver; /* set when the slot first enters service */
    unsigned number;
    int node; /* its CPU's, or -1 if it is not bound to one */
    /* For each group, from before the registry's `group_count` includes it. The first is `queue`.
     */
    struct weft__run_queue *queues[WEFT_GROUPS_MAX];

    _Alignas(WEFT__CACHE_LINE) size_t call_at; /* the backlog at which a push calls for help */
    WEFT__ATOMIC(unsigned) batch_limit; /* in polls; the monitor clears it to end a long batch */
    int unwatched_wakes;                /* counts down to the next that is sampled or traced */
    unsigned yields;                    /* by choice, in this batch */
    unsigned next_in_turn;              /* for placement in turn */
    bool runs_stealable;                /* false while it only passes such tasks on */
    int64_t spin_time;                  /* 0, unless work came soon after it last ran out */
    int64_t taken_in; /* tasks that it spawned here or stole; `arrivals` has the rest */
    int64_t last_trim, last_mixing, next_timer_wake;
    struct weft__sharing sharing;
    struct weft__search search;
    struct weft__peer *peers; /* nearest first, among the first `peer_count` + 1 slots */
    unsigned peer_count;
    struct weft__worker_local *locals;
    struct weft__worker_counters counters;

    struct weft__run_queue queue;
    _Alignas(WEFT__CACHE_LINE) struct weft__queue forks;

    /* Written by the owner between batches. */
    _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(int64_t) load; /* without `arrivals` */
    WEFT__ATOMIC(int64_t) batch_began;                     /* 0 outside a batch */
    WEFT__ATOMIC(int64_t) io_began;                        /* 0 outside its driver's work */
    WEFT__ATOMIC(uint32_t) long_backlog;                   /* see executor/policy/sharing.h */

    /* Written by the owner and by its thieves. They are hints, so a lost update does no harm. */
    _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(uint32_t) reluctance;
    WEFT__ATOMIC(bool) is_watched;

    /* Read by every placement, and seldom written. */
    _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(weft__service_word) service;
    WEFT__ATOMIC(bool) is_stuck; /* written by the monitor */

    /* All that a thread writes to hand the worker a task. */
    _Alignas(WEFT__CACHE_LINE) struct weft__inbox injector;
    struct weft__inbox pinned_inbox;
    WEFT__ATOMIC(int64_t) arrivals; /* tasks placed here, less those that left for a peer */
    WEFT__ATOMIC(uint32_t) park;
    WEFT__ATOMIC(bool) is_recruited;  /* the monitor asks it to relieve every stuck worker */
    WEFT__ATOMIC(int32_t) wakers_cpu; /* where the thread ran that last ended its park, or -1 */

    /* Outside threads between handing over a task and waking the worker. The task may end, and the
     * runtime be destroyed, before they are through; destruction waits for them. */
    _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(uint32_t) visitors;
    WEFT__ATOMIC(uint64_t) outside_sampling; /* their random state */

    /* Under the registry's `resizing` lock. */
    weft__thread thread;
    bool has_thread;

    struct weft__steering steering;

    /* The monitor's. */
    _Alignas(WEFT__CACHE_LINE) struct weft__suspicion suspicion;
    struct {
        uint64_t polls;
        int64_t since;
        bool is_reported;
    } stall;

    _Alignas(WEFT__CACHE_LINE) struct weft__lane lane;
    struct weft__random sampling; /* apart from the context's, which a replay depends on */
    struct weft__delays delays;

    _Alignas(WEFT__CACHE_LINE) struct weft__wheel wheel;
    struct weft__ring_space first_fork_ring;
};

static inline struct weft__worker *weft__worker_of(struct weft__context *context)
{
    return WEFT__CONTAINER(context, struct weft__worker, context);
}

/* Any thread. */
static inline unsigned weft__group_count(const struct weft__worker *worker)
{
    /* Pairs with the store in weft__group_create, so that every worker's new queue is seen. */
    return weft__load(&worker->context.shared->group_count, ACQUIRE);
}

static inline struct weft__run_queue *weft__worker_queue_for(const struct weft__worker *worker,
                                                             const struct weft__task *task)
{
    return worker->queues[task->flags >> WEFT__GROUP_SHIFT];
}

/* Any thread: the stealable tasks in its run queues. */
static inline size_t weft__worker_backlog(const struct weft__worker *worker)
{
    size_t backlog = weft__run_queue_backlog(&worker->queue);

    for (unsigned group = weft__group_count(worker); --group > 0;)
        backlog += weft__run_queue_backlog(worker->queues[group]);
    return backlog;
}

/* The rest is for the slot's thread. */

static inline bool weft__worker_has_queued(const struct weft__worker *worker)
{
    if (!weft__run_queue_is_empty(&worker->queue))
        return true;
    for (unsigned group = weft__group_count(worker); --group > 0;) {
        if (!weft__run_queue_is_empty(worker->queues[group]))
            return true;
    }
    return false;
}

static inline bool weft__worker_has_mail(const struct weft__worker *worker)
{
    return !weft__inbox_is_empty(&worker->injector) || !weft__inbox_is_empty(&worker->pinned_inbox);
}

static inline bool weft__worker_has_work(const struct weft__worker *worker)
{
    return weft__worker_has_queued(worker) || weft__worker_has_mail(worker);
}

/* Takes the result of a push. A task that its deque refused goes to the injector, so that queueing
 * cannot fail. */
static inline size_t weft__worker_or_overflow(struct weft__worker *worker, struct weft__task *task,
                                              size_t length)
{
    if (weft__likely(length > 0))
        return length;
    weft__inbox_push(&worker->injector, &task->link);
    return WEFT__FIRST_RING;
}

/* These queue a stealable task with its group, and give the length of that deque. */
static inline size_t weft__worker_push_fresh(struct weft__worker *worker, struct weft__task *task)
{
    struct weft__run_queue *queue = weft__worker_queue_for(worker, task);

    return weft__worker_or_overflow(worker, task,
                                    weft__run_queue_push_fresh(queue, worker->context.heap, task));
}

static inline size_t weft__worker_push_ready(struct weft__worker *worker, struct weft__task *task)
{
    struct weft__run_queue *queue = weft__worker_queue_for(worker, task);

    return weft__worker_or_overflow(worker, task,
                                    weft__run_queue_push_ready(queue, worker->context.heap, task));
}

static inline void weft__worker_push_pinned(struct weft__worker *worker, struct weft__task *task)
{
    weft__run_queue_push_pinned(weft__worker_queue_for(worker, task), task);
}

/* Frees its weft_worker_local values. Only the first runs their destructors. */
void weft__worker_destroy_locals(struct weft__worker *worker);
void weft__worker_abandon_locals(struct weft__worker *worker);
