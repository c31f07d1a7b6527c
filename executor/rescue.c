/* Rescue. executor/policy/rescue.h has the rules. Each look of the monitor goes like this:
 *
 * 1. It finds the workers that are stuck, fires their timers and serves their I/O. It runs no task:
 *    what it wakes lands in the stuck worker's inboxes.
 * 2. It lets as many spares stand in as keep a reserve of threads free.
 * 3. If tasks are stranded, it wakes a free thread, which takes them. Their next operations then go
 *    to their new worker. Threads that are awake look at their stuck neighbours after each batch.
 * 4. If long polls hold too many processors, it keeps them off a reserve of those. */
#include "executor/rescue.h"

#include "executor/membership.h"
#include "executor/monitor.h"
#include "executor/routing.h"
#include "executor/stall_report.h"

/* What one look has found. */
struct survey {
    unsigned stuck, stuck_in_service, computing;
    bool has_stranded_tasks;
    bool has_short_work; /* some thread that is not stuck is running tasks, or is about to */
    bool needs_watching;
    bool needs_second_look;
};

/* Says whether a second look is needed. */
static bool look_for_culprit(struct weft__worker *worker, int64_t began, int64_t now)
{
    struct weft__suspicion *suspicion = &worker->suspicion;

    if (suspicion->began == began && suspicion->is_computing)
        return false;

    enum weft__finding finding =
        weft__policy_examine(suspicion, began, now, weft__steering_cpu_time(&worker->steering),
                             worker->registry->options.stall_threshold);

    suspicion->is_computing = finding == WEFT__COMPUTING;
    suspicion->has_culprit = suspicion->has_culprit || suspicion->is_computing ||
                             (finding == WEFT__NOT_RUNNING &&
                              weft__steering_state(&worker->steering) != WEFT__THREAD_RUNNABLE);
    return finding == WEFT__TOO_SOON;
}

static void mark(struct weft__worker *worker, bool is_stuck)
{
    weft__store(&worker->is_stuck, is_stuck, RELAXED);
    (is_stuck ? weft__set_add : weft__set_remove)(&worker->registry->stuck_set, worker->number);
    weft__count(&worker->counters.stalls, is_stuck);
    weft__steering_release(&worker->steering);
}

static void stand_in_for(struct weft__worker *worker, int64_t now, struct survey *survey)
{
    survey->stuck++;
    survey->stuck_in_service += weft__service_status(&worker->service) == WEFT__SERVING;
    survey->computing += worker->suspicion.is_computing;
    weft__wheel_expire(&worker->wheel, now);
    worker->driver->methods->rescue(worker->driver);
    if (worker->suspicion.has_culprit)
        weft__track_stall(worker, now);
    survey->has_stranded_tasks |=
        weft__worker_backlog(worker) > 0 || !weft__inbox_is_empty(&worker->injector);
    if (!weft__deque_is_empty(&worker->forks.deque))
        weft__call_watcher(worker, SIZE_MAX);
}

static void check(struct weft__worker *worker, int64_t now, struct survey *survey)
{
    int64_t threshold = worker->registry->options.stall_threshold;
    int64_t began = weft__monitor_busy_since(worker);
    bool is_stuck = false;

    if (began != 0 && weft__policy_is_suspect(now - began, threshold) &&
        weft__service_status(&worker->service) != WEFT__STOPPED) {
        /* A batch of many polls that are longer than the last ones needs only to end. */
        weft__store(&worker->batch_limit, 0, RELAXED);
        survey->needs_watching = true;
        survey->needs_second_look |= look_for_culprit(worker, began, now);
        is_stuck = weft__policy_is_stuck(&worker->suspicion, now - began, threshold);
    }
    if (is_stuck != weft__load(&worker->is_stuck, RELAXED))
        mark(worker, is_stuck);
    if (is_stuck)
        stand_in_for(worker, now, survey);
    else
        survey->has_short_work = true;
}

static struct survey survey_workers(struct weft__registry *registry, int64_t now)
{
    struct survey survey = {0};

    for (unsigned number = 0; number < registry->slot_count; number++) {
        bool is_awake = weft__is_awake(registry, number);

        /* A worker that is held up after reading the clock still trusts an alarm that has since
         * gone off, and may begin a batch without another. A parked one reads the clock afresh. */
        survey.needs_watching |= is_awake && weft__load(&registry->alarm_time, RELAXED) <= now;
        if (is_awake || weft__set_has(&registry->stuck_set, number))
            check(registry->workers[number], now, &survey);
    }
    return survey;
}

/* Gives how many of the first spares it takes to keep the reserve of threads free. */
static unsigned count_stand_ins(const struct weft__registry *registry, const struct survey *survey)
{
    unsigned first = registry->options.max_workers, number = first;
    unsigned serving = weft__load(&registry->serving, RELAXED);
    unsigned free_threads =
        serving > survey->stuck_in_service ? serving - survey->stuck_in_service : 0;

    for (; survey->stuck > 0 && free_threads < weft__policy_reserve(serving) &&
           number < registry->slot_count;
         number++)
        free_threads += !weft__set_has(&registry->stuck_set, number);
    return number - first;
}

/* Wakes or starts a thread to take stranded tasks. Says whether any is free to. */
static bool recruit(struct weft__registry *registry, unsigned stand_ins)
{
    unsigned first_spare = registry->options.max_workers;
    bool is_any_awake = false;

    for (unsigned number = 0; number < first_spare + stand_ins; number++) {
        struct weft__worker *worker = registry->workers[number];

        if (!weft__set_has(&registry->started, number)) {
            if (number < first_spare)
                continue;
            weft__workers_add_spare(registry);
            return true;
        }
        if (weft__set_has(&registry->stuck_set, number) ||
            (number < first_spare && weft__service_status(&worker->service) != WEFT__SERVING))
            continue;
        /* If the helper misses this, the next look asks again. */
        if (!is_any_awake || weft__set_has(&registry->parked_set, number))
            weft__store(&worker->is_recruited, true, RELAXED);
        if (weft__set_has(&registry->parked_set, number)) {
            weft__notify(worker);
            return true;
        }
        is_any_awake = true;
    }
    return is_any_awake;
}

/* The kernel often wakes a thread among the long polls, and takes some ticks to move it. A worker
 * that has been roused but has not yet run is still in the parked set, so its own word is read. */
static void move_short_work(struct weft__registry *registry, unsigned reserve)
{
    WEFT__FOR_EACH_IN_SET(number, &registry->started, registry->slot_count) {
        struct weft__worker *worker = registry->workers[number];

        if (!weft__set_has(&registry->stuck_set, number) &&
            weft__load(&worker->park, RELAXED) != WEFT__PARKED)
            weft__steering_move_to_reserve(&worker->steering, &registry->topology, reserve);
    }
}

static void share_processors(struct weft__registry *registry, const struct survey *survey)
{
    const struct weft__topology *topology = &registry->topology;
    unsigned reserve = weft__policy_reserve(topology->cpu_count);
    unsigned confined =
        weft__policy_confined_count(survey->computing, topology->cpu_count, survey->has_short_work);
    unsigned left = confined, vacant = survey->has_short_work ? 0 : reserve;

    WEFT__FOR_EACH_IN_SET(number, &registry->stuck_set, registry->slot_count) {
        struct weft__worker *worker = registry->workers[number];

        if (left > 0 && worker->suspicion.is_computing) {
            left--;
            weft__steering_confine(&worker->steering, topology, reserve);
        } else if (weft__load(&worker->steering.is_confined, RELAXED)) {
            weft__steering_release(&worker->steering);
            /* An idle processor would not pull the thread until some later tick. */
            if (vacant > 0) {
                vacant--;
                weft__steering_move_to_reserve(&worker->steering, topology, reserve);
            }
        }
    }
    if (confined > 0 && survey->has_short_work)
        move_short_work(registry, reserve);
}

static void publish(uint32_t *field, uint32_t value)
{
    if (weft__load(field, RELAXED) != value)
        weft__store(field, value, RELAXED);
}

int64_t weft__rescue(struct weft__registry *registry, int64_t now)
{
    struct survey survey = survey_workers(registry, now);
    unsigned stand_ins = count_stand_ins(registry, &survey);

    publish(&registry->stand_ins, stand_ins);
    publish(&registry->stuck, survey.stuck);
    if (survey.has_stranded_tasks)
        survey.has_short_work |= recruit(registry, stand_ins);
    share_processors(registry, &survey);

    /* A worker can unpark after this scan has passed it, and skip setting the alarm because the
     * monitor is still polling. So the monitor scans once more before it sleeps. */
    bool was_on_watch = registry->was_on_watch;
    registry->was_on_watch = survey.needs_watching;
    if (!survey.needs_watching && !was_on_watch)
        return 0;
    return weft__policy_look_period(registry->options.stall_threshold, survey.needs_second_look);
}
