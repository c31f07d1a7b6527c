/* A test runtime's loop, in which time is virtual while I/O, jobs and other threads are real. Each
 * iteration:
 *
 * 1. waits for new blocking jobs to finish, so that no task races with them;
 * 2. collects I/O events, due timers and runnable tasks;
 * 3. polls one task, which the seed chooses;
 * 4. or, if no task can run, moves the clock to the next timer.
 *
 * If real I/O or a job is pending at step 4, the loop first waits for it in real time, but never
 * for longer than the clock would jump. */
#include "runtime/testing/loop.h"

#include "blocking/pool.h"
#include "io/drivers/choice.h"
#include "runtime/testing/scheduler.h"

#include <stdlib.h>

#define FIRST_INSTANT WEFT_SECONDS(1) /* 0 often stands for no instant at all */
#define BUSY_STEP WEFT_MS(100)
/* The loop polls for the end of jobs, since one that nobody joins ends without a wake-up. */
#define JOB_CHECK_PERIOD WEFT_US(50)

struct loop {
    struct weft__test test;
    weft_test_options options; /* none is left at its default */
    struct weft__seeded_scheduler scheduler;
    unsigned busy_polls;   /* since the clock last moved */
    uint64_t overdue_jobs; /* jobs that outlasted `job_patience`, and run beside tasks */
};

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static struct loop *loop_of(struct weft__test *test)
{
    return WEFT__CONTAINER(test, struct loop, test);
}

static struct weft__driver *driver_of(const struct loop *loop)
{
    return loop->test.registry->workers[0]->driver;
}

static int64_t now_in(const struct loop *loop)
{
    return weft__runtime_now(&loop->test.registry->shared);
}

static void move_clock(struct loop *loop, int64_t to)
{
    if (to <= now_in(loop))
        return;
    weft__store(&loop->test.registry->shared.virtual_time, to, RELAXED);
    loop->busy_polls = 0;
}

/* Moves the clock to the next timers and fires them; or to `limit`, and returns false. The wheel
 * rounds deadlines up to its ticks, but the clock stops on the deadline itself. */
static bool advance(struct loop *loop, int64_t limit)
{
    for (int64_t deadline;
         (deadline = weft__wheel_exact_next(&loop->test.wheel, limit)) != WEFT__NEVER;) {
        move_clock(loop, deadline);
        if (weft__test_fire_next_timers(&loop->test))
            return true;
    }
    if (limit != WEFT__NEVER)
        move_clock(loop, limit);
    return false;
}

static uint64_t jobs_left(const struct loop *loop)
{
    struct weft__blocking_counts jobs = weft__blocking_count(loop->test.registry->shared.blocking);

    return jobs.queued + jobs.started - jobs.finished;
}

/* Waits for new jobs, so that no task races with them. */
static void settle_jobs(struct loop *loop)
{
    uint64_t left = jobs_left(loop);

    if (left > loop->overdue_jobs) {
        int64_t until = weft__clock_after(loop->options.job_patience);

        while ((left = jobs_left(loop)) > loop->overdue_jobs && weft__clock() < until)
            weft__thread_sleep(JOB_CHECK_PERIOD);
    }
    loop->overdue_jobs = left;
}

static void collect(struct loop *loop)
{
    driver_of(loop)->methods->poll(driver_of(loop), WEFT__ALL_EVENTS);
    advance(loop, now_in(loop));
    weft__seeded_collect(&loop->scheduler, loop->test.registry);
}

static void poll_one(struct loop *loop)
{
    struct weft__blocking_pools *jobs = loop->test.registry->shared.blocking;
    struct weft__task *task = weft__seeded_draw(&loop->scheduler);

    weft__blocking_set_paused(jobs, true);
    weft__seeded_poll(weft__seeded_place(&loop->scheduler, &loop->test, task), task);
    weft__blocking_set_paused(jobs, false);
}

static bool expects_io(const struct loop *loop)
{
    return loop->options.expects_threads ||
           driver_of(loop)->methods->has_operations(driver_of(loop));
}

static bool has_work(const struct weft__registry *registry)
{
    for (unsigned number = 0; number < registry->slot_count; number++) {
        if (weft__worker_has_work(registry->workers[number]))
            return true;
    }
    return false;
}

static void park_until(struct loop *loop, int64_t deadline)
{
    const struct weft__registry *registry = loop->test.registry;

    for (unsigned number = 0; number < registry->slot_count; number++)
        weft__park_announce(&registry->workers[number]->park);
    if (!has_work(registry))
        driver_of(loop)->methods->wait(driver_of(loop), deadline);
    for (unsigned number = 0; number < registry->slot_count; number++)
        weft__park_end(&registry->workers[number]->park);
}

/* Returns whether anything happened within `duration` of real time. */
static bool wait_in_real_time(struct loop *loop, int64_t duration)
{
    bool had_io = expects_io(loop);

    for (int64_t until = weft__clock_after(duration); weft__clock() < until;) {
        park_until(loop,
                   loop->overdue_jobs > 0 ? earlier(until, weft__clock_after(WEFT_MS(1))) : until);
        driver_of(loop)->methods->poll(driver_of(loop), WEFT__ALL_EVENTS);
        if (has_work(loop->test.registry) || jobs_left(loop) != loop->overdue_jobs ||
            had_io != expects_io(loop))
            return true;
    }
    return false;
}

static int idle(struct loop *loop, int64_t deadline)
{
    int64_t timer = weft__wheel_next(&loop->test.wheel), next = earlier(timer, deadline);
    int64_t patience = next == WEFT__NEVER ? WEFT__NEVER : next - now_in(loop);

    if (loop->overdue_jobs == 0 && !expects_io(loop)) {
        if (timer == WEFT__NEVER)
            return -EDEADLK;
    } else {
        /* `io_patience` limits the wait only before a timer. Before the goal's own deadline the
         * loop waits in full, so that a shutdown does not time out on I/O that is merely slow. */
        if (loop->overdue_jobs == 0 && timer < deadline)
            patience = earlier(patience, loop->options.io_patience);
        if (wait_in_real_time(loop, patience))
            return 0;
    }
    return advance(loop, deadline) || deadline == WEFT__NEVER ? 0 : -ETIMEDOUT;
}

static int run(struct weft__test *test, struct weft__goal *goal)
{
    struct loop *loop = loop_of(test);

    for (int status = 0;;) {
        settle_jobs(loop);
        collect(loop);
        if (goal->is_reached(test->registry->workers[0], goal))
            return 0;
        if (status < 0)
            return status;
        if (loop->scheduler.count == 0) {
            status = idle(loop, goal->deadline);
            continue;
        }
        poll_one(loop);
        if (++loop->busy_polls >= WEFT__BUSY_POLLS) {
            advance(loop, earlier(weft__later(now_in(loop), BUSY_STEP), goal->deadline));
            status = now_in(loop) >= goal->deadline ? -ETIMEDOUT : 0;
        }
    }
}

/* A ring finishes file I/O in the kernel's own time. Without one, each such call is a job, which
 * the loop waits for, so that it replays. */
static int choose_driver(struct weft__test *test, struct weft__backend *backend,
                         const char **problem)
{
    (void)test;
    return weft__choose_driver(backend, "file I/O on a ring would not replay", problem);
}

static void destroy(struct weft__test *test)
{
    weft__seeded_destroy(&loop_of(test)->scheduler);
    free(test->report);
    free(loop_of(test));
}

struct weft__test *weft__test_loop_create(const weft_test_options *options)
{
    static const struct weft__test_methods methods = {
        .choose_driver = choose_driver, .run = run, .destroy = destroy};
    struct loop *loop = calloc(1, sizeof *loop);

    if (!loop || weft__seeded_init(&loop->scheduler, options->seed) < 0) {
        free(loop);
        return NULL;
    }
    loop->test.methods = &methods;
    loop->test.seed = options->seed;
    loop->test.first_instant = FIRST_INSTANT;
    loop->options = *options;
    return &loop->test;
}
