/* A runtime's workers, and what they share. Any thread may use it. */
#pragma once

#include "base/thread.h"
#include "executor/worker.h"
#include "executor/worker_set.h"
#include "task/group.h"

#include <weft/runtime.h>

struct weft__registry {
    struct weft__shared shared;

    /* Constant. No option is left at its default. */
    weft_runtime_options options;
    struct weft__topology topology;
    struct weft__driver_factory *drivers;
    struct weft__worker **workers; /* `max_workers` slots, then the spares' */
    unsigned slot_count;
    unsigned cpu_limit; /* the processors that the mask and the quota allow */
    bool steals;
    struct weft__monitor *monitor; /* NULL without rescue or automatic resizing */

    WEFT__ATOMIC(uint32_t) serving;    /* written under `resizing` */
    WEFT__ATOMIC(uint32_t) slots_used; /* likewise; one past the highest number ever started */
    WEFT__ATOMIC(uint32_t) stuck;      /* written by the monitor */
    WEFT__ATOMIC(uint32_t) stand_ins;  /* likewise: how many of the first spares may run tasks */
    WEFT__ATOMIC(bool) stopping;       /* no task is left, and every thread must exit */
    WEFT__ATOMIC(bool) is_entered;     /* a caller's thread is running the one worker */
    WEFT__ATOMIC(bool) is_sampling;    /* the monitor is watching the load */
    WEFT__ATOMIC(bool) is_tracing;

    /* When the monitor next wakes by itself; WEFT__NEVER without rescue. Read before each batch. */
    _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(int64_t) alarm_time;

    _Alignas(WEFT__CACHE_LINE) struct weft__worker_set started; /* the slots that have a thread */
    struct weft__worker_set stuck_set;                          /* written by the monitor */

    /* Only a worker itself changes its bit, so the set is right soon after any race. Whoever ends a
     * park lowers the count, which leaves out spares. */
    _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(int32_t) parked;
    struct weft__worker_set parked_set;

    _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(uint32_t) progress; /* a futex for shutdowns */
    WEFT__ATOMIC(uint64_t) outside_turn;
    struct weft__lock resizing;
    struct weft__lock adding_group;
    struct weft__lock moving_timers;
    bool was_on_watch; /* the monitor's: its last look found a reason for another */

    struct {
        struct weft__lock switching;
        struct weft__event *events; /* of every lane, or NULL */
        struct weft__lane outside_lane;
        int64_t (*clock)(struct weft__registry *registry); /* constant; NULL for the real one */
    } trace;
    struct weft_group groups[WEFT_GROUPS_MAX]; /* `shared` has their count */
    struct weft__delay_probe delay_probes[WEFT__DELAY_PROBES];
};

static inline struct weft__registry *weft__registry_of(const weft_runtime *runtime)
{
    return WEFT__CONTAINER(weft__shared_of(runtime), struct weft__registry, shared);
}

static inline bool weft__is_spare(const struct weft__worker *worker)
{
    return worker->number >= worker->registry->options.max_workers;
}

/* The workers of a test runtime all run on one thread, so they all use the first one's driver. */
static inline bool weft__borrows_driver(const struct weft__worker *worker)
{
    return worker->number > 0 && worker->registry->options.on_caller_thread;
}

/* A hint: the processors that have no worker awake. It is negative if workers must take turns. */
static inline int weft__spare_cpus(const struct weft__registry *registry)
{
    return (int)registry->cpu_limit - (int)weft__load(&registry->serving, RELAXED) +
           weft__load(&registry->parked, RELAXED);
}

/* A hint, for which the worker's own cache lines are not read. */
static inline bool weft__is_awake(const struct weft__registry *registry, unsigned number)
{
    return weft__set_has(&registry->started, number) &&
           !weft__set_has(&registry->parked_set, number);
}

/* The calling thread's worker if it is one of `registry`'s, else NULL. */
static inline struct weft__worker *weft__own_worker(const struct weft__registry *registry)
{
    struct weft__context *here = weft__worker_context();

    return here && here->shared == &registry->shared ? weft__worker_of(here) : NULL;
}

/* Makes the slots and the memory pool, but no thread. `options`, `topology` and `drivers` are set.
 * Returns 0 or -ENOMEM; weft__registry_destroy is due either way. */
int weft__registry_init(struct weft__registry *registry);
void weft__registry_destroy(struct weft__registry *registry);

/* Finds the slot for a worker number or reference. Returns 0 or -EINVAL. */
int weft__registry_find(const struct weft__registry *registry, int number_or_reference,
                        struct weft__worker **worker, int *generation);
int weft__worker_reference(const struct weft__worker *worker);

/* The slot's thread. Brings its `peers` up to date with the slots that have ever started. */
void weft__worker_list_peers(struct weft__worker *worker);

static inline void weft__worker_meet_peers(struct weft__worker *worker)
{
    if (weft__unlikely(worker->peer_count + 1 < weft__load(&worker->registry->slots_used, RELAXED)))
        weft__worker_list_peers(worker);
}

struct weft__task_counts {
    uint64_t spawned, finished; /* never more than were spawned */
};

struct weft__task_counts weft__registry_count_tasks(const struct weft__registry *registry);

/* Says whether no task is alive. Once a shutdown has closed `spawned`, that is final. */
bool weft__registry_is_drained(const struct weft__registry *registry);

/* Wakes whoever waits in a shutdown. */
void weft__registry_note_progress(struct weft__registry *registry);
