/* Gathering tasks, running a batch under the monitor's watch, I/O, timers and tidying. */
#include "executor/phases.h"

#include "executor/batch.h"
#include "executor/groups.h"
#include "executor/monitor.h"
#include "executor/routing.h"
#include "executor/stealing.h"

/* Dense timers share a wake-up, rather than each paying for its own. */
#define TIMER_WAKE_SPACING WEFT_US(100)
#define TRIM_PERIOD WEFT_SECONDS(1)

void weft__worker_pass_on_stealable(struct weft__worker *worker)
{
    struct weft__link *chain = NULL, **end = &chain;

    for (unsigned group = 0; group < weft__group_count(worker); group++) {
        for (struct weft__task *task;
             (task = weft__run_queue_take_stealable(worker->queues[group]));) {
            *end = &task->link;
            end = &task->link.next;
        }
    }
    *end = weft__inbox_take(&worker->injector);
    weft__pass_on(worker->registry, chain);
}

void weft__phase_gather(struct weft__worker *worker)
{
    struct weft__registry *registry = worker->registry;
    enum weft__status status = weft__service_status(&worker->service);

    worker->runs_stealable =
        status == WEFT__SERVING ||
        (status == WEFT__STANDING_BY && worker->number - registry->options.max_workers <
                                            weft__load(&registry->stand_ins, RELAXED));
    if (weft__unlikely(!worker->runs_stealable))
        weft__worker_pass_on_stealable(worker);
    else if (weft__unlikely(weft__load(&registry->stuck, RELAXED) > 0))
        weft__relieve_stuck(worker);
    weft__worker_sink_inboxes(worker);
}

static int64_t fire_timers(struct weft__worker *worker)
{
    int64_t now = weft__clock();
    size_t fired = weft__wheel_expire(&worker->wheel, now);

    if (fired > 0) {
        weft__count(&worker->counters.timers_fired, fired);
        worker->next_timer_wake = now + TIMER_WAKE_SPACING;
    }
    return now;
}

/* Has the driver work under the monitor's watch: a poll for up to `most_events`, or with none a
 * flush. */
static void drive(struct weft__worker *worker, int64_t now, unsigned most_events)
{
    struct weft__driver *driver = worker->driver;

    weft__store(&worker->io_began, now, RELAXED);
    if (worker->registry->monitor && driver->methods->has_operations(driver))
        weft__monitor_expect_work(worker->registry, now);
    if (most_events > 0)
        driver->methods->poll(driver, most_events);
    else
        driver->methods->flush(driver);
    weft__store(&worker->io_began, 0, RELAXED);
}

int64_t weft__phase_poll(struct weft__worker *worker, int64_t now)
{
    drive(worker, now, WEFT__ALL_EVENTS);
    return fire_timers(worker);
}

/* A worker that has run out of tasks will soon hear of new events as it parks, so it only does the
 * I/O that the batch submitted. That may wake tasks, so the poll is never skipped twice in a row,
 * or a task that only sends would keep events from being seen. */
static int64_t attend_to_io(struct weft__worker *worker, int64_t began, unsigned ran,
                            bool *has_skipped_poll)
{
    unsigned most = weft__policy_event_limit(ran, weft__worker_backlog(worker));

    if (!weft__worker_has_work(worker)) {
        drive(worker, began, 0);
        if (!weft__worker_has_work(worker))
            return weft__clock();
        if (!*has_skipped_poll) {
            *has_skipped_poll = true;
            return fire_timers(worker);
        }
    }
    *has_skipped_poll = false;
    drive(worker, began, most);
    return fire_timers(worker);
}

/* Calls a watcher for the tasks that will wait behind the first, and sets the backlog at which the
 * batch's own spawns and wake-ups call one. */
static void offer_backlog(struct weft__worker *worker, size_t backlog)
{
    const struct weft__registry *registry = worker->registry;

    if (!registry->steals || weft__load(&registry->serving, RELAXED) == 1)
        return;

    unsigned reluctance = weft__load(&worker->reluctance, RELAXED);
    worker->call_at = weft__policy_call_backlog(reluctance);
    if (backlog > 1 && weft__could_use_watcher(worker) &&
        weft__policy_calls_before_batch(backlog - 1, reluctance,
                                        weft__load(&worker->long_backlog, RELAXED)))
        weft__call_watcher(worker, backlog - 1);
}

static void run_watched_batch(struct weft__worker *worker, struct weft__run_queue *queue,
                              int64_t now, struct weft__batch_report *batch)
{
    struct weft__registry *registry = worker->registry;
    size_t backlog = weft__worker_backlog(worker);
    uint64_t system_calls = weft__load(&worker->driver->system_calls, RELAXED);

    worker->context.batch_start = now;
    worker->context.slice = weft__policy_slice(queue->group->is_background);
    weft__store(&worker->batch_began, now, RELAXED);
    offer_backlog(worker, backlog);
    if (registry->monitor)
        weft__monitor_expect_batch(worker, now, backlog);
    weft__worker_run_batch(worker, queue, batch);
    /* What wakes between batches is weighed with the whole backlog, before the next. */
    worker->call_at = SIZE_MAX;
    weft__store(&worker->batch_began, 0, RELAXED);
    weft__worker_publish_load(worker);
    weft__steering_release(&worker->steering);
    if (weft__unlikely(worker->search.robbed)) {
        struct weft__batch_report trial = *batch;

        trial.elapsed = weft__clock() - now;
        trial.system_calls =
            (unsigned)(weft__load(&worker->driver->system_calls, RELAXED) - system_calls);
        weft__search_judge(worker, &trial);
    }
}

static void learn_from(struct weft__worker *worker, struct weft__run_queue *queue,
                       const struct weft__batch_report *batch)
{
    unsigned long_backlog = weft__policy_long_backlog(&worker->sharing, batch);
    unsigned before = weft__load(&worker->reluctance, RELAXED);
    unsigned after = weft__policy_relent(&worker->sharing, before, long_backlog, batch->elapsed);

    queue->budget = weft__policy_next_budget(queue->budget, batch->polls, batch->elapsed,
                                             worker->context.slice);
    weft__charge_group(worker, queue, batch);
    weft__store(&worker->long_backlog, long_backlog, RELAXED);
    if (after != before)
        weft__store(&worker->reluctance, after, RELAXED);
}

int64_t weft__phase_run(struct weft__worker *worker, int64_t now, bool *has_skipped_poll)
{
    struct weft__run_queue *queue = weft__choose_group(worker);
    struct weft__batch_report batch = {0};
    int64_t began = now;

    if (queue && weft__unlikely(weft__group_count(worker) > 1))
        weft__mix_groups(worker, now);
    /* Background work runs only on what the others leave, on any worker. */
    if (queue && weft__unlikely(queue->group->is_background)) {
        if (weft__search(worker, now, true))
            queue = weft__choose_group(worker);
    } else if (queue && weft__unlikely(worker->search.victim)) {
        weft__search_stop(worker);
    }
    if (queue)
        run_watched_batch(worker, queue, began, &batch);
    now = attend_to_io(worker, began, batch.polls, has_skipped_poll);
    /* A batch's cost includes the I/O that it queued. */
    batch.elapsed = now - began;
    if (batch.polls > 0)
        learn_from(worker, queue, &batch);
    return now;
}

void weft__worker_shrink_queues(struct weft__worker *worker, bool fully)
{
    for (unsigned group = 0; group < weft__group_count(worker); group++)
        weft__run_queue_shrink(worker->queues[group], worker->context.heap, fully);
}

void weft__phase_tidy(struct weft__worker *worker, int64_t now)
{
    bool is_due = now - worker->last_trim > TRIM_PERIOD;

    if (weft__unlikely(is_due)) {
        worker->last_trim = now;
        weft__worker_shrink_queues(worker, false);
    }
    weft__heap_tidy(worker->context.heap, is_due);
}
