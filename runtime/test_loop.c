/* Seeded polls and virtual time.
 *
 * Real things meet the virtual clock by one rule: the loop waits for them, but never longer than
 * the jump that it would otherwise make. */
#include "runtime/test_loop.h"

#include "blocking/pool.h"
#include "executor/batch.h"
#include "executor/trace.h"

#include <stdlib.h>

/* Tasks that never rest must still see time pass, at about the real pace. */
#define BUSY_POLLS 100000
#define BUSY_STEP WEFT_MS(100)
/* A job that nobody joins ends without a wake-up. */
#define FIRST_CAPACITY 64
#define JOB_CHECK_PERIOD WEFT_US(50)

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

struct weft__test_loop *weft__test_loop_create(const weft_test_options *options)
{
    struct weft__test_loop *loop = malloc(sizeof *loop);
    struct weft__task **runnable = calloc(FIRST_CAPACITY, sizeof(struct weft__task *));

    if (!loop || !runnable) {
        free(loop);
        free(runnable);
        return NULL;
    }
    *loop = (struct weft__test_loop){
        .options = *options, .runnable = runnable, .capacity = FIRST_CAPACITY};
    return loop;
}

void weft__test_loop_destroy(struct weft__test_loop *loop)
{
    if (loop) {
        free(loop->runnable);
        free(loop->report);
    }
    free(loop);
}

void weft__test_set_clock(struct weft__registry *registry)
{
    registry->host.has_virtual_time = true;
    weft__store(&registry->host.virtual_time, WEFT__FIRST_INSTANT, RELAXED);
}

void weft__test_set_worker(struct weft__test_loop *loop, struct weft__worker *worker)
{
    loop->worker = worker;
    worker->runs_stealable = true;
    weft__random_seed(&worker->context.random, loop->options.seed);
}

static int64_t now_in(const struct weft__test_loop *loop)
{
    return weft__host_now(loop->worker->context.host);
}

static void move_clock(struct weft__test_loop *loop, int64_t to)
{
    if (to <= now_in(loop))
        return;
    weft__store(&loop->worker->context.host->virtual_time, to, RELAXED);
    loop->worker->context.batch_start = to;
    loop->busy_polls = 0;
}

/* Moves the clock to the next timers and fires them; or to `limit`, and returns false. The wheel
 * rounds deadlines up to its ticks, but the clock stops on the deadline itself. */
static bool advance(struct weft__test_loop *loop, int64_t limit)
{
    struct weft__wheel *wheel = &loop->worker->wheel;

    for (int64_t deadline; (deadline = weft__wheel_exact_next(wheel, limit)) != WEFT__NEVER;) {
        move_clock(loop, deadline);

        size_t fired = weft__wheel_expire(wheel, weft__wheel_next(wheel));
        weft__count(&loop->worker->counters.timers_fired, fired);
        if (fired > 0)
            return true;
    }
    if (limit != WEFT__NEVER)
        move_clock(loop, limit);
    return false;
}

static uint64_t jobs_left(const struct weft__test_loop *loop)
{
    struct weft__blocking_counts jobs = weft__blocking_count(loop->worker->context.host->blocking);

    return jobs.queued + jobs.started - jobs.finished;
}

/* Waits for new jobs, so that no task races with them. */
static void settle_jobs(struct weft__test_loop *loop)
{
    uint64_t left = jobs_left(loop);

    if (left > loop->overdue_jobs) {
        int64_t until = weft__clock_after(loop->options.job_patience);

        while ((left = jobs_left(loop)) > loop->overdue_jobs && weft__clock() < until)
            weft__thread_sleep(JOB_CHECK_PERIOD);
    }
    loop->overdue_jobs = left;
}

static bool has_room(struct weft__test_loop *loop)
{
    if (loop->count < loop->capacity)
        return true;

    struct weft__task **larger =
        reallocarray(loop->runnable, 2 * loop->capacity, sizeof(struct weft__task *));
    if (larger) {
        loop->runnable = larger;
        loop->capacity *= 2;
    }
    return larger != NULL;
}

/* Without memory, the rest stay in the worker's queues for a later draw. */
static void collect(struct weft__test_loop *loop)
{
    struct weft__worker *worker = loop->worker;

    worker->driver->methods->poll(worker->driver, WEFT__ALL_EVENTS);
    advance(loop, now_in(loop));
    weft__worker_sink_inboxes(worker);
    for (struct weft__task *task; has_room(loop) && (task = weft__worker_pick(worker));)
        loop->runnable[loop->count++] = task;
}

static void poll_one(struct weft__test_loop *loop)
{
    struct weft__worker *worker = loop->worker;
    struct weft__blocking_pool *jobs = worker->context.host->blocking;
    unsigned drawn = weft__random_below(&worker->context.random, (unsigned)loop->count);
    struct weft__task *task = loop->runnable[drawn];

    loop->runnable[drawn] = loop->runnable[--loop->count];
    weft__blocking_hold(jobs, true);
    weft__store(&worker->batch_began, now_in(loop), RELAXED);
    (weft__is_tracing(worker->registry) ? weft__trace_task : weft__worker_run_task)(worker, task);
    weft__store(&worker->context.task, NULL, RELAXED);
    weft__store(&worker->batch_began, 0, RELAXED);
    weft__blocking_hold(jobs, false);
    weft__heap_tidy(worker->context.heap, false);
}

static bool expects_io(const struct weft__test_loop *loop)
{
    struct weft__driver *driver = loop->worker->driver;

    return loop->options.expects_threads || driver->methods->has_operations(driver);
}

/* Says whether anything happened within `duration` of real time. */
static bool wait_really(struct weft__test_loop *loop, int64_t duration)
{
    struct weft__worker *worker = loop->worker;
    struct weft__driver *driver = worker->driver;
    bool had_io = expects_io(loop);

    for (int64_t until = weft__clock_after(duration); weft__clock() < until;) {
        weft__park_announce(&worker->park);
        if (!weft__worker_has_work(worker))
            driver->methods->wait(driver, loop->overdue_jobs > 0
                                              ? earlier(until, weft__clock_after(WEFT_MS(1)))
                                              : until);
        weft__park_end(&worker->park);
        driver->methods->poll(driver, WEFT__ALL_EVENTS);
        if (weft__worker_has_work(worker) || jobs_left(loop) != loop->overdue_jobs ||
            had_io != expects_io(loop))
            return true;
    }
    return false;
}

static int idle(struct weft__test_loop *loop, int64_t deadline)
{
    int64_t timer = weft__wheel_next(&loop->worker->wheel), next = earlier(timer, deadline);
    int64_t patience = next == WEFT__NEVER ? WEFT__NEVER : next - now_in(loop);

    if (loop->overdue_jobs == 0 && !expects_io(loop)) {
        if (timer == WEFT__NEVER)
            return -EDEADLK;
    } else {
        /* A shutdown does not give up on I/O that is merely slow. */
        if (loop->overdue_jobs == 0 && timer < deadline)
            patience = earlier(patience, loop->options.io_patience);
        if (wait_really(loop, patience))
            return 0;
    }
    return advance(loop, deadline) || deadline == WEFT__NEVER ? 0 : -ETIMEDOUT;
}

int weft__test_loop_run(struct weft__test_loop *loop, struct weft__goal *goal)
{
    for (int status = 0;;) {
        settle_jobs(loop);
        collect(loop);
        if (goal->is_reached(loop->worker, goal))
            return 0;
        if (status < 0)
            return status;
        if (loop->count == 0) {
            status = idle(loop, goal->deadline);
            continue;
        }
        poll_one(loop);
        if (++loop->busy_polls >= BUSY_POLLS) {
            advance(loop, earlier(weft__later(now_in(loop), BUSY_STEP), goal->deadline));
            status = now_in(loop) >= goal->deadline ? -ETIMEDOUT : 0;
        }
    }
}
