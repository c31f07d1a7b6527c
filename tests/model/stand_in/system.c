/* The stand-in system. The linker's --wrap sends the library's calls here. */
#include "stand_in/system.h"

#include "executor/membership.h"

#include <stdlib.h>

/* Long enough that spinning never seems to pay, so workers go straight to parking. */
#define CLOCK_STEP WEFT_US(100)

static weft_time now;

static struct launch {
    void *(*run)(void *);
    void *argument;
} launches[MODEL_THREADS];
static unsigned launch_count;

void model_pass_time(weft_time duration)
{
    now += duration;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *reading)
{
    (void)clock;
    *reading = weft__timespec(now += CLOCK_STEP);
    return 0;
}

static void launch(void *argument)
{
    const struct launch *what = argument;

    what->run(what->argument);
}

int weft__thread_start(weft__thread *thread, void *(*run)(void *), void *argument)
{
    launches[launch_count] = (struct launch){run, argument};
    *thread = (pthread_t)model_spawn(launch, &launches[launch_count++]);
    return 0;
}

struct weft__thread_identity weft__thread_identify(void)
{
    return (struct weft__thread_identity){0};
}

/* A thread that the monitor examines always seems to be computing. */
int64_t weft__thread_cpu_time(const struct weft__thread_identity *thread)
{
    (void)thread;
    return now;
}

int weft__current_cpu(void)
{
    return -1;
}

void weft__thread_name(const char *prefix, const char *role, int number)
{
    (void)prefix, (void)role, (void)number;
}

int __wrap_prctl(int option, ...)
{
    (void)option;
    return 0;
}

pthread_t __wrap_pthread_self(void)
{
    return (pthread_t)model_self();
}

int __wrap_pthread_join(pthread_t thread, void **result)
{
    (void)result;
    model_join((int)thread);
    return 0;
}

struct sleeper {
    struct weft__driver driver;
    struct model_signal interrupted; /* orders no memory, which the executor must not need */
};

static struct model_signal *signal_of(struct weft__driver *driver)
{
    weft__note_read(&driver->methods);
    return &WEFT__CONTAINER(driver, struct sleeper, driver)->interrupted;
}

static void wait_for_interrupt(struct weft__driver *driver, int64_t deadline)
{
    if (!model_await(signal_of(driver), deadline != WEFT__NEVER) && now < deadline)
        now = deadline;
}

static void interrupt(struct weft__driver *driver)
{
    model_post(signal_of(driver));
}

static void do_nothing(struct weft__driver *driver)
{
    signal_of(driver);
}

static void find_nothing(struct weft__driver *driver, unsigned most)
{
    (void)most;
    signal_of(driver);
}

static bool has_operations(struct weft__driver *driver)
{
    signal_of(driver);
    return false;
}

static bool hand_over(struct weft__driver *driver)
{
    signal_of(driver);
    return true;
}

static void destroy(struct weft__driver *driver)
{
    free(driver);
}

static int create_driver(struct weft__driver_factory *factory, struct weft__driver **driver)
{
    static const struct weft__driver_methods methods = {.flush = do_nothing,
                                                        .poll = find_nothing,
                                                        .wait = wait_for_interrupt,
                                                        .interrupt = interrupt,
                                                        .rescue = do_nothing,
                                                        .hand_over = hand_over,
                                                        .has_operations = has_operations,
                                                        .destroy = destroy};
    struct sleeper *sleeper = calloc(1, sizeof *sleeper);

    (void)factory;
    sleeper->driver.methods = &methods;
    MODEL_IGNORE(sleeper->driver.system_calls);
    *driver = &sleeper->driver;
    return 0;
}

static void ignore_statistics(struct weft__worker *worker)
{
    MODEL_IGNORE(worker->counters);
    MODEL_IGNORE(worker->context.task);
    MODEL_IGNORE(worker->context.resumed_function);
    MODEL_IGNORE(worker->context.resumed_line);
    MODEL_IGNORE(worker->wakers_cpu);
    MODEL_IGNORE(worker->load);
    MODEL_IGNORE(worker->long_backlog);
    MODEL_IGNORE(worker->backoff);
    MODEL_IGNORE(worker->batch_limit);
    MODEL_IGNORE(worker->is_asked_to_help);
    MODEL_IGNORE(worker->thread_control.lock);
    MODEL_IGNORE(worker->thread_control.is_confined);
    MODEL_IGNORE(worker->queue.polls);
    MODEL_IGNORE(worker->queue.run_time);
    MODEL_IGNORE(worker->remote_arrivals);
}

weft_runtime *model_runtime_start(weft_runtime_options options)
{
    static struct weft__driver_factory drivers = {create_driver};
    weft_runtime *runtime =
        memset(aligned_alloc(WEFT__CACHE_LINE, sizeof *runtime), 0, sizeof *runtime);
    struct weft__registry *registry = &runtime->registry;

    now = WEFT_SECONDS(1);
    launch_count = 0;
    model_set_exploring(false);
    model_thread_local(&weft__here);
    MODEL_IGNORE(registry->outside_turn);
    /* These hints would multiply the executions, and whoever acts on one checks the worker. */
    MODEL_IGNORE(registry->parked_set);
    MODEL_IGNORE(registry->started_set);
    MODEL_IGNORE(registry->stuck_set);
    MODEL_IGNORE(registry->shared.group_count);

    options.max_workers = options.max_workers ? options.max_workers : options.workers;
    options.stall_threshold = WEFT_MS(100);
    registry->options = options;
    registry->drivers = &drivers;
    registry->shared.blocking = &runtime->blocking;
    weft__blocking_init(&runtime->blocking, &registry->shared);
    runtime->blocking.limits =
        (struct weft__blocking_limits){.threads = 2, .queue = 1, .keep_alive = WEFT_SECONDS(10)};
    MODEL_ASSERT(weft__registry_init(registry) == 0);
    for (unsigned number = 0; number < registry->slot_count; number++)
        ignore_statistics(registry->workers[number]);
    for (unsigned number = 0; number < options.workers; number++)
        MODEL_ASSERT(weft_worker_add(runtime) >= 0);
    model_settle();
    model_set_exploring(true);
    return runtime;
}

void model_check_nobody_is_watched(weft_runtime *runtime)
{
    for (unsigned number = 0; number < runtime->registry.slot_count; number++)
        MODEL_ASSERT(!runtime->registry.workers[number]->is_watched);
}

void model_runtime_stop(weft_runtime *runtime)
{
    model_set_exploring(false);
    MODEL_ASSERT(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, WEFT_FOREVER) == 0);
    weft_runtime_destroy(runtime);
}

WEFT_ASYNC_DEFINE(void, model_count, ((int *, counter)), ())
{
    WEFT_BEGIN;
    weft__note_write(self->counter);
    ++*self->counter;
    WEFT_RETURN();
}

WEFT_ASYNC_DEFINE(void, model_wait_once, ((weft_waker **, waker)), ())
{
    WEFT_BEGIN;
    *self->waker = weft_waker_current();
    WEFT_SUSPEND();
    WEFT_RETURN();
}
