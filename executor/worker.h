/* One worker slot. It lasts as long as the runtime, while threads may come and go.
 *
 * Plain fields belong to the slot's thread unless marked. What other threads write is kept off the
 * cache lines that a poll touches. */
#pragma once

#include "base/counter.h"
#include "executor/driver.h"
#include "executor/parking.h"
#include "executor/policy.h"
#include "executor/queue.h"
#include "executor/service.h"
#include "executor/trace_lane.h"
#include "executor/wake_watch.h"
#include "time/wheel.h"

#include <pthread.h>

#define WEFT__DISTANCE_KINDS (WEFT__DISTANCE_REMOTE + 1)

struct weft__worker_counters {
    struct weft__counter polls, parks, placements, timers_fired, refused_cpu_bindings;
    struct weft__counter steals[WEFT__DISTANCE_KINDS]; /* tasks that it took, by distance */
    struct weft__counter rescued_tasks;                /* tasks that it took from stuck workers */
    struct weft__counter stalls;                       /* written by the monitor */
};

struct weft__worker {
    struct weft__context context;

    /* Constant, and read by any thread. */
    _Alignas(WEFT__CACHE_LINE) struct weft__registry *registry;
    struct weft__driver *driver; /* set when the slot first enters service */
    unsigned number;
    int node; /* its CPU's, or -1 if it is not bound to one */
    struct weft__peer *peers;
    unsigned peer_count;

    _Alignas(WEFT__CACHE_LINE) struct weft__link *pinned; /* a queue */
    struct weft__link **pinned_end;
    unsigned turn;         /* counts picks, for fairness */
    unsigned budget;       /* polls in a batch */
    unsigned next_in_turn; /* for placement in turn */
    int unwatched_wakes;   /* counts down to the next that is sampled or traced */
    unsigned yields;       /* by choice, since the last batch was weighed */
    int64_t mean_work;     /* nanoseconds that a queued task runs for, I/O included */
    int64_t taken_in;      /* tasks that it spawned here or stole; `arrivals` has the rest */
    int64_t last_trim, next_timer_wake;
    bool runs_stealable; /* false while it only passes such tasks on */
    bool is_searching;   /* it was called to steal, and counts in the registry's `searching` */
    bool spinning_pays;  /* work came soon after it last ran out */
    struct weft__worker_local *locals;
    struct weft__worker_counters counters;

    _Alignas(WEFT__CACHE_LINE) struct weft__queue fresh; /* spawned, rescued: newest first */
    _Alignas(WEFT__CACHE_LINE) struct weft__queue ready; /* woken: oldest first, never popped */
    _Alignas(WEFT__CACHE_LINE) struct weft__queue forks;

    /* Written by the owner between batches. */
    _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(int64_t) load; /* without `arrivals` */
    WEFT__ATOMIC(int64_t) batch_began;                     /* 0 outside a batch */
    WEFT__ATOMIC(uint32_t) share_at; /* the backlog from which stealing pays */

    /* Written by any thread. */
    _Alignas(WEFT__CACHE_LINE) struct weft__inbox injector;
    struct weft__inbox pinned_inbox;
    WEFT__ATOMIC(int64_t) arrivals; /* tasks placed here, less those that left for a peer */
    WEFT__ATOMIC(uint64_t) service;
    WEFT__ATOMIC(uint32_t) park;
    WEFT__ATOMIC(bool) was_roused_from_outside; /* a hint about its last park */
    WEFT__ATOMIC(bool) is_stuck;                /* written by the monitor */

    /* Outside threads between handing over a task and waking the worker. The task may end, and the
     * runtime be destroyed, before they are through; destruction waits for them. */
    _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(uint32_t) visitors;
    WEFT__ATOMIC(uint64_t) outside_sampling; /* their random state */

    /* Under the registry's `resizing` lock. */
    pthread_t thread;
    bool has_thread;

    /* The monitor's. */
    struct {
        uint64_t polls;
        int64_t since;
        bool is_reported;
    } stall;

    _Alignas(WEFT__CACHE_LINE) struct weft__lane lane;
    struct weft__random sampling; /* apart from the context's, which a replay depends on */
    struct weft__delays delays;

    _Alignas(WEFT__CACHE_LINE) struct weft__wheel wheel;
    struct weft__ring_space first_rings[3];
};

static inline struct weft__worker *weft__worker_of(struct weft__context *context)
{
    return WEFT__CONTAINER(context, struct weft__worker, context);
}

static inline struct weft__task *weft__task_of(struct weft__link *link)
{
    return WEFT__CONTAINER(link, struct weft__task, link);
}

/* Any thread: the stealable tasks in its deques. */
static inline size_t weft__worker_backlog(const struct weft__worker *worker)
{
    return weft__deque_length(&worker->fresh.deque) + weft__deque_length(&worker->ready.deque);
}

/* The slot's thread. A full deque overflows into the injector, so none of these can fail. */

/* Never allocates. Gives the queue's length. */
static inline size_t weft__worker_push_woken(struct weft__worker *worker, struct weft__task *task)
{
    size_t length = weft__deque_push(&worker->ready.deque, task);

    if (weft__likely(length > 0))
        return length;
    weft__inbox_push(&worker->injector, &task->link);
    return WEFT__FIRST_RING;
}

/* To one of its own queues. Gives the queue's length, or 0 if it overflowed. */
static inline size_t weft__worker_push(struct weft__worker *worker, struct weft__queue *queue,
                                       struct weft__task *task)
{
    size_t length = weft__queue_push(queue, worker->context.heap, task);

    if (weft__unlikely(length == 0))
        weft__inbox_push(&worker->injector, &task->link);
    return length;
}

/* The ticket keeps arrival order between this queue and `ready`. */
static inline void weft__worker_push_pinned(struct weft__worker *worker, struct weft__task *task)
{
    task->ticket = (uint32_t)weft__load(&worker->ready.deque.bottom, RELAXED);
    task->link.next = NULL;
    *worker->pinned_end = &task->link;
    worker->pinned_end = &task->link.next;
}

static inline bool weft__worker_has_mail(const struct weft__worker *worker)
{
    return !weft__inbox_is_empty(&worker->injector) || !weft__inbox_is_empty(&worker->pinned_inbox);
}

static inline bool weft__worker_has_work(const struct weft__worker *worker)
{
    return worker->pinned || weft__worker_backlog(worker) > 0 || weft__worker_has_mail(worker);
}

/* Runs the destructors of its weft_worker_local values. */
void weft__worker_destroy_locals(struct weft__worker *worker);
