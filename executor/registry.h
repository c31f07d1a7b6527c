/* A runtime's workers, and what they share. Any thread may use it. */
#pragma once

#include "base/thread.h"
#include "executor/worker.h"

#include <weft/runtime.h>

#define WEFT__MOST_WORKERS 1024
#define WEFT__MOST_SPARES 64

struct weft__registry {
    struct weft__host host;

    /* Constant. No option is left at its default. */
    weft_runtime_options options;
    struct weft__topology topology;
    struct weft__driver_factory *drivers;
    struct weft__worker **workers; /* `max_workers` slots, then the spares' */
    unsigned slot_count;
    bool steals;
    struct weft__monitor *monitor; /* NULL without rescue or automatic resizing */

    WEFT__ATOMIC(uint32_t) serving;    /* written under `resizing` */
    WEFT__ATOMIC(uint32_t) slots_used; /* likewise; one past the highest number ever started */
    WEFT__ATOMIC(uint32_t) stuck;      /* written by the monitor */
    WEFT__ATOMIC(bool) stopping;       /* no task is left, and every thread must exit */
    WEFT__ATOMIC(bool) is_entered;     /* a caller's thread is running the one worker */
    WEFT__ATOMIC(bool) is_sampling;    /* the monitor is watching the load */
    WEFT__ATOMIC(bool) is_tracing;

    /* When the monitor next wakes by itself; WEFT__NEVER without rescue. Read before each batch. */
    _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(int64_t) alarm_time;

    /* Hints of whether to call for help. They count no spare, and nobody if nobody steals. */
    _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(int32_t) parked;
    WEFT__ATOMIC(int32_t) searching;

    _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(uint32_t) progress; /* a futex for shutdowns */
    WEFT__ATOMIC(uint64_t) outside_turn;
    struct weft__lock resizing;
    struct weft__lock moving_timers;
    bool was_on_watch; /* the monitor's: its last look found a reason for another */

    struct {
        struct weft__lock switching;
        struct weft__event *events; /* of every lane, or NULL */
        struct weft__lane outside_lane;
    } trace;
    struct weft__delay_probe delay_probes[WEFT__DELAY_PROBES];
};

static inline struct weft__registry *weft__registry_of(const weft_runtime *runtime)
{
    return WEFT__CONTAINER(weft__host_of(runtime), struct weft__registry, host);
}

static inline bool weft__is_spare(const struct weft__worker *worker)
{
    return worker->number >= worker->registry->options.max_workers;
}

/* A hint: every processor has a worker awake, so any other thread must take one from a worker.
 * Under a policy that does not steal, parked workers count as awake. */
static inline bool weft__is_crowded(const struct weft__registry *registry)
{
    return (int64_t)weft__load(&registry->serving, RELAXED) -
               weft__load(&registry->parked, RELAXED) >=
           registry->topology.cpu_count;
}

/* The calling thread's worker if it is one of `registry`'s, else NULL. */
static inline struct weft__worker *weft__own_worker(const struct weft__registry *registry)
{
    struct weft__context *here = weft__worker_context();

    return here && here->host == &registry->host ? weft__worker_of(here) : NULL;
}

/* Makes the slots and the memory pool, but no thread. `options`, `topology` and `drivers` are set.
 * Returns 0 or -ENOMEM; weft__registry_destroy is due either way. */
int weft__registry_init(struct weft__registry *registry);
void weft__registry_destroy(struct weft__registry *registry);

/* Finds the slot for a worker number or reference. Returns 0 or -EINVAL. */
int weft__registry_find(const struct weft__registry *registry, int number_or_reference,
                        struct weft__worker **worker, int *generation);
int weft__worker_reference(const struct weft__worker *worker);

/* Says whether some worker in service is not stuck. */
bool weft__registry_has_healthy(const struct weft__registry *registry);

struct weft__task_counts {
    uint64_t spawned, finished; /* never more than were spawned */
};

struct weft__task_counts weft__registry_count_tasks(const struct weft__registry *registry);

/* Says whether no task is alive. Once the host is closed, that is final. */
bool weft__registry_is_drained(const struct weft__registry *registry);

/* Wakes whoever waits in a shutdown. */
void weft__registry_note_progress(struct weft__registry *registry);
