/* The loop: a batch of tasks, then I/O and timers; with nothing to run, steal, then park. */
#include "executor/loop.h"

#include "executor/batch.h"
#include "executor/monitor.h"
#include "executor/routing.h"
#include "executor/stealing.h"
#include "executor/trace.h"

enum {
    STACK_FOR_AWAITS = 64 * 1024,
    LONGEST_UNSHARED_BACKLOG = 2048,
};

/* Sharing costs a system call and cold caches, so it pays only for a wait longer than this. */
#define WAIT_WORTH_SHARING WEFT_US(50)
#define COST_OF_MOVING 100 /* nanoseconds of cache misses for each task */
/* A park shorter than this cost more than spinning through it would have. */
#define SPIN_TIME WEFT_US(25)
#define STREAM_PAUSE WEFT_US(4)
/* Dense timers share a wake-up, rather than each paying for its own. */
#define TIMER_WAKE_SPACING WEFT_US(100)
#define TRIM_PERIOD WEFT_SECONDS(1)

static void end_park(struct weft__worker *worker)
{
    enum weft__park was = weft__park_end(&worker->park);

    worker->is_searching |= was == WEFT__CALLED;
    if (was == WEFT__PARKED && worker->registry->steals && !weft__is_spare(worker))
        weft__fetch_sub(&worker->registry->parked, 1, RELAXED);
}

static void announce_park(struct weft__worker *worker)
{
    struct weft__registry *registry = worker->registry;

    if (registry->steals && !weft__is_spare(worker))
        weft__fetch_add(&registry->parked, 1, RELAXED);
    weft__park_announce(&worker->park);
    /* The fence pairs with a shutdown's: it sees the tasks that ended here, or is woken. */
    if (weft__unlikely(weft__load(&registry->host.phase, RELAXED) != WEFT__PHASE_OPEN))
        weft__registry_note_progress(registry);
}

struct weft__context *weft__worker_enter(struct weft__worker *worker)
{
    struct weft__context *previous = weft__here;

    weft__here = &worker->context;
    worker->context.stack_limit = (char *)__builtin_frame_address(0) - STACK_FOR_AWAITS;
    weft__heap_attend(worker->context.heap);
    end_park(worker);
    return previous;
}

void weft__worker_exit(struct weft__worker *worker, struct weft__context *previous)
{
    weft__heap_leave(worker->context.heap);
    weft__here = previous;
}

void weft__worker_pass_on_stealable(struct weft__worker *worker)
{
    struct weft__link *chain = NULL, **end = &chain;

    for (struct weft__task *task; (task = weft__deque_shift(&worker->ready.deque)) ||
                                  (task = weft__deque_shift(&worker->fresh.deque));) {
        *end = &task->link;
        end = &task->link.next;
    }
    *end = weft__inbox_take(&worker->injector);
    weft__pass_on(worker->registry, chain);
}

static void gather(struct weft__worker *worker)
{
    struct weft__registry *registry = worker->registry;
    enum weft__status status = weft__service_status(&worker->service);

    worker->runs_stealable = status == WEFT__SERVING ||
                             (status == WEFT__STANDING_BY && !weft__registry_has_healthy(registry));
    if (weft__unlikely(!worker->runs_stealable))
        weft__worker_pass_on_stealable(worker);
    else if (weft__unlikely(weft__load(&registry->stuck, RELAXED) > 0))
        weft__relieve_stuck(worker);
    weft__worker_sink_inboxes(worker);
}

/* A batch's cost includes the I/O that it queued. A task that yields is moved only once for all its
 * polls, so they count as one piece of work. */
static void learn_cost(struct weft__worker *worker, unsigned ran, int64_t elapsed)
{
    unsigned pieces = worker->yields < ran ? ran - worker->yields : 1;

    worker->yields = 0;
    worker->budget = weft__policy_next_budget(worker->budget, ran, (uint64_t)elapsed);
    worker->mean_work += (elapsed / pieces - worker->mean_work) / 8;

    int64_t gain = worker->mean_work - COST_OF_MOVING;
    int64_t backlog = WAIT_WORTH_SHARING / (gain > 0 ? gain : 1) + 1;
    weft__store(&worker->share_at,
                backlog < LONGEST_UNSHARED_BACKLOG ? (uint32_t)backlog : LONGEST_UNSHARED_BACKLOG,
                RELAXED);
}

static unsigned run_watched_batch(struct weft__worker *worker, int64_t now)
{
    struct weft__registry *registry = worker->registry;
    size_t backlog = weft__worker_backlog(worker);

    if (backlog == 0 && !worker->pinned)
        return 0;
    if (backlog > 1)
        weft__share(worker, backlog - 1);
    worker->context.batch_start = now;
    weft__store(&worker->batch_began, now, RELAXED);
    if (registry->monitor)
        weft__monitor_expect_batch(worker, now, backlog);

    unsigned ran = weft__is_tracing(registry)
                       ? weft__worker_run_batch_with(worker, weft__trace_task)
                       : weft__worker_run_batch(worker);

    weft__store(&worker->batch_began, 0, RELAXED);
    weft__worker_publish_load(worker);
    return ran;
}

static void tidy(struct weft__worker *worker, int64_t now)
{
    bool is_due = now - worker->last_trim > TRIM_PERIOD;

    if (weft__unlikely(is_due)) {
        worker->last_trim = now;
        weft__queue_shrink(&worker->fresh, worker->context.heap, false);
        weft__queue_shrink(&worker->ready, worker->context.heap, false);
    }
    weft__heap_tidy(worker->context.heap, is_due);
}

static int64_t poll_events(struct weft__worker *worker)
{
    worker->driver->methods->poll(worker->driver);

    int64_t now = weft__clock();
    size_t fired = weft__wheel_expire(&worker->wheel, now);

    if (fired > 0) {
        weft__count(&worker->counters.timers_fired, fired);
        worker->next_timer_wake = now + TIMER_WAKE_SPACING;
    }
    return now;
}

/* Waits awake for a task from another thread, which spares both sides a system call. Timers and
 * I/O need no such help, so they must not keep a worker spinning. */
static bool spin(struct weft__worker *worker, int64_t now)
{
    for (int64_t until = now + SPIN_TIME; now < until && !weft__worker_has_work(worker);
         now = poll_events(worker)) {
        for (unsigned spins = 0; spins < 16; spins++) {
            if (weft__worker_has_mail(worker))
                return true;
            weft__spin_hint();
        }
    }
    worker->spinning_pays = weft__worker_has_mail(worker);
    return weft__worker_has_work(worker);
}

/* When another thread sends tasks as fast as they run, taking each at once would move the inbox's
 * cache line back and forth for every one. */
static void let_stream_gather(const struct weft__worker *worker, int64_t now)
{
    if (worker->pinned || weft__worker_backlog(worker) > 0)
        return;
    while (weft__clock() - now < STREAM_PAUSE)
        weft__spin_hint();
}

static bool would_crowd_sender(const struct weft__worker *worker)
{
    return weft__load(&worker->was_roused_from_outside, RELAXED) &&
           weft__is_crowded(worker->registry);
}

static void park(struct weft__worker *worker, struct weft__goal *goal, int64_t now)
{
    struct weft__heap *heap = worker->context.heap;

    weft__queue_shrink(&worker->fresh, heap, false);
    weft__queue_shrink(&worker->ready, heap, false);
    announce_park(worker);
    if (!weft__worker_has_work(worker) && !goal->is_reached(worker, goal)) {
        int64_t next_timer = weft__wheel_next(&worker->wheel);

        if (next_timer < worker->next_timer_wake)
            next_timer = worker->next_timer_wake;
        weft__count(&worker->counters.parks, 1);
        weft__heap_leave(heap);
        worker->driver->methods->wait(worker->driver,
                                      next_timer < goal->deadline ? next_timer : goal->deadline);
        weft__heap_attend(heap);
    }
    worker->spinning_pays = weft__load(&worker->park, RELAXED) != WEFT__PARKED &&
                            weft__clock() - now < 2 * SPIN_TIME && !would_crowd_sender(worker);
    end_park(worker);
}

bool weft__worker_run(struct weft__worker *worker, struct weft__goal *goal)
{
    for (int64_t now = poll_events(worker); !goal->is_reached(worker, goal);) {
        int64_t began = now;

        gather(worker);

        unsigned ran = run_watched_batch(worker, began);
        bool is_busy = weft__worker_has_work(worker);

        now = is_busy ? poll_events(worker) : weft__clock();
        if (ran > 0)
            learn_cost(worker, ran, now - began);
        tidy(worker, now);
        if (weft__unlikely(now >= goal->deadline))
            return goal->is_reached(worker, goal);
        if (is_busy && now - began < STREAM_PAUSE)
            let_stream_gather(worker, now);
        if (is_busy && !worker->is_searching)
            continue;
        if (!weft__search(worker) && !goal->is_reached(worker, goal) &&
            !(worker->spinning_pays && spin(worker, now)))
            park(worker, goal, now);
        now = poll_events(worker);
    }
    return true;
}

int64_t weft__worker_step(struct weft__worker *worker)
{
    int64_t began = poll_events(worker);

    gather(worker);

    unsigned ran = run_watched_batch(worker, began);
    int64_t now = poll_events(worker);

    if (ran > 0)
        learn_cost(worker, ran, now - began);
    announce_park(worker);
    return weft__worker_has_work(worker) ? now : weft__wheel_next(&worker->wheel);
}
