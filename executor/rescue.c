/* Rescue. The monitor runs no task: what it wakes lands in the stuck worker's inboxes, peers take
 * the stealable tasks from there, and those tasks' next operations go to their new worker. */
#include "executor/rescue.h"

#include "executor/membership.h"
#include "executor/routing.h"

enum {
    /* A spare that has no processor of its own only takes turns with the workers. That delays the
     * short polls of both, which is worse than waiting for a stall that soon ends. */
    THRESHOLDS_BEFORE_CROWDING = 3
};

static bool has_stealable(const struct weft__worker *worker)
{
    return weft__worker_backlog(worker) > 0 || !weft__inbox_is_empty(&worker->injector);
}

/* Gets the attention of a slot that can run tasks. One that is awake looks after each batch. */
static bool recruit_from(struct weft__registry *registry, unsigned first, unsigned end,
                         enum weft__status status)
{
    bool found = false;

    for (unsigned number = first; number < end; number++) {
        struct weft__worker *worker = registry->workers[number];

        if (weft__service_status(&worker->service) != status ||
            weft__load(&worker->is_stuck, RELAXED))
            continue;
        found = true;
        if (weft__load(&worker->park, RELAXED) == WEFT__PARKED) {
            weft__notify(worker);
            break;
        }
    }
    return found;
}

static void recruit(struct weft__registry *registry, int64_t shortest_stall)
{
    unsigned first_spare = registry->options.max_workers;
    bool can_wait = weft__is_crowded(registry) &&
                    shortest_stall / THRESHOLDS_BEFORE_CROWDING < registry->options.stall_threshold;

    if (!recruit_from(registry, 0, first_spare, WEFT__SERVING) && !can_wait &&
        !recruit_from(registry, first_spare, registry->slot_count, WEFT__STANDING_BY))
        weft__workers_add_spare(registry);
}

static uint64_t polls_of(const struct weft__worker *worker)
{
    return weft__counter_read(&worker->counters.polls);
}

/* The task may end at any moment, so the pointer is trusted only as far as the pool knows it. The
 * report stands if the same poll is still running once everything has been read. */
static void report(struct weft__worker *worker, int64_t now)
{
    struct weft__registry *registry = worker->registry;

    weft__pool_hold_listed(registry->host.pool);

    struct weft__task *task = weft__load(&worker->context.task, RELAXED);
    if (task && weft__pool_lists(registry->host.pool, task) &&
        weft__state_try_retain(&task->state)) {
        const weft__function *function = weft__load(&worker->context.resumed_function, RELAXED);
        uint32_t line = weft__load(&worker->context.resumed_line, RELAXED);

        if (function && polls_of(worker) == worker->stall.polls)
            registry->options.on_stall(registry->options.hook_context,
                                       &(weft_stall){.worker = worker->number,
                                                     .line = line ? line : function->line,
                                                     .file = function->file,
                                                     .function = function->name,
                                                     .task = weft__task_name(task),
                                                     .duration = now - worker->stall.since});
        weft__task_release(task);
    }
    weft__pool_drop_listed(registry->host.pool);
}

/* A long batch is reason enough to rescue, but only one long poll has a culprit. */
static void track_stall(struct weft__worker *worker, int64_t now, bool is_new)
{
    const weft_runtime_options *options = &worker->registry->options;

    if (is_new || polls_of(worker) != worker->stall.polls) {
        worker->stall.polls = polls_of(worker);
        worker->stall.since = now;
        worker->stall.is_reported = false;
    } else if (!worker->stall.is_reported &&
               now - worker->stall.since >= options->stall_threshold) {
        worker->stall.is_reported = true;
        if (options->on_stall) {
            /* It is no worker's context, but tells the hook its runtime. */
            weft__here = &(struct weft__context){.host = &worker->registry->host};
            report(worker, now);
            weft__here = NULL;
        }
    }
}

static bool check(struct weft__worker *worker, int64_t began, int64_t now)
{
    bool was_stuck = weft__load(&worker->is_stuck, RELAXED);
    bool is_stuck = began != 0 && now - began >= worker->registry->options.stall_threshold &&
                    weft__service_status(&worker->service) != WEFT__STOPPED;

    if (is_stuck != was_stuck) {
        weft__store(&worker->is_stuck, is_stuck, RELAXED);
        weft__count(&worker->counters.stalls, is_stuck);
    }
    if (is_stuck) {
        weft__wheel_expire(&worker->wheel, now);
        worker->driver->methods->rescue(worker->driver);
        track_stall(worker, now, !was_stuck);
    }
    return is_stuck;
}

/* A worker that is held up after reading the clock still trusts an alarm that has since gone off,
 * and may begin a batch without another. One that is parked will read the clock afresh. */
static bool is_unwatched(const struct weft__worker *worker, int64_t now)
{
    return weft__load(&worker->registry->alarm_time, RELAXED) <= now &&
           weft__load(&worker->park, RELAXED) != WEFT__PARKED &&
           weft__service_status(&worker->service) != WEFT__STOPPED;
}

bool weft__rescue(struct weft__registry *registry, int64_t now)
{
    uint32_t stuck = 0;
    int64_t last_began = 0;
    bool needs_help = false, needs_watching = false;

    for (unsigned number = 0; number < registry->slot_count; number++) {
        struct weft__worker *worker = registry->workers[number];

        needs_watching |= is_unwatched(worker, now);

        int64_t began = weft__load(&worker->batch_began, RELAXED);
        if (!check(worker, began, now))
            continue;
        stuck++;
        last_began = began > last_began ? began : last_began;
        needs_help |= has_stealable(worker);
        if (registry->steals && weft__deque_length(&worker->forks.deque) > 0)
            weft__call_helper(worker, SIZE_MAX);
    }
    if (stuck != weft__load(&registry->stuck, RELAXED))
        weft__store(&registry->stuck, stuck, RELAXED);
    if (needs_help)
        recruit(registry, now - last_began);

    /* A worker that woke behind this look may have left the alarm to a watch that is just ending.
     * The next look sees it. */
    bool was_on_watch = registry->was_on_watch;
    registry->was_on_watch = stuck > 0 || needs_watching;
    return registry->was_on_watch || was_on_watch;
}
