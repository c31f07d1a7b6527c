/* Workers that come and go. Each change holds the registry's `resizing` lock. */
#include "executor/membership.h"

#include "executor/loop.h"
#include "executor/monitor.h"
#include "executor/routing.h"

#include <sys/prctl.h>
#include <weft/worker.h>

struct launch {
    struct weft__worker *worker;
    struct weft__wakeup begun; /* its tag is the status */
};

int weft__worker_begin(struct weft__worker *worker)
{
    struct weft__registry *registry = worker->registry;
    const weft_runtime_options *options = &registry->options;
    int status = 0;

    if (!worker->driver)
        status = registry->drivers->create(registry->drivers, &worker->driver);
    if (status < 0)
        return status;
    if (!weft__is_spare(worker) && worker->number >= weft__load(&registry->slots_used, RELAXED))
        weft__store(&registry->slots_used, worker->number + 1, RELAXED);
    weft__service_enter(&worker->service, WEFT__STOPPED,
                        weft__is_spare(worker) ? WEFT__STANDING_BY : WEFT__SERVING);
    if (!weft__is_spare(worker))
        weft__fetch_add(&registry->serving, 1, RELAXED);
    if (options->on_worker_start)
        options->on_worker_start(options->hook_context, worker->number);
    return 0;
}

/* The lock makes sure that the heir, if it retires too, moves its timers after these arrive. */
static void bequeath_timers(struct weft__worker *worker)
{
    struct weft__registry *registry = worker->registry;

    weft__lock(&registry->moving_timers);

    struct weft__worker *heir = weft__place(registry, worker);
    weft__wheel_move(&worker->wheel, &heir->wheel);
    weft__unlock(&registry->moving_timers);
    weft__notify(heir);
}

void weft__worker_end(struct weft__worker *worker)
{
    const weft_runtime_options *options = &worker->registry->options;

    /* Both may still close sockets or wake tasks, so they come before the hand-over. */
    weft__worker_destroy_locals(worker);
    if (options->on_worker_stop)
        options->on_worker_stop(options->hook_context, worker->number);
    weft__worker_destroy_locals(worker); /* those that the hook made */
    worker->runs_stealable = false;
    /* It may have been called to steal just before it was retired. */
    if (worker->is_searching)
        weft__fetch_sub(&worker->registry->searching, 1, RELAXED);
    worker->is_searching = false;
    worker->driver->methods->evacuate(worker->driver);
    if (weft__service_status(&worker->service) == WEFT__LEAVING) {
        bequeath_timers(worker);
        weft__service_stop(&worker->service);
        weft__worker_pass_on_stealable(worker);
    }
    weft__queue_shrink(&worker->fresh, worker->context.heap, true);
    weft__queue_shrink(&worker->ready, worker->context.heap, true);
}

static bool may_end(struct weft__worker *worker, struct weft__goal *goal)
{
    (void)goal;
    return weft__load(&worker->registry->stopping, RELAXED) ||
           weft__service_may_leave(weft__load(&worker->service, RELAXED));
}

static void settle_thread(struct weft__worker *worker)
{
    const struct weft__registry *registry = worker->registry;
    const struct weft__topology *topology = &registry->topology;

    weft__thread_name(registry->options.thread_name, weft__is_spare(worker) ? "sp" : "w",
                      (int)worker->number);
    /* The default slack would make each sleep 50 µs late. */
    prctl(PR_SET_TIMERSLACK, 1000UL);
    if (worker->node >= 0 &&
        weft__thread_bind(topology->cpus[worker->number % topology->cpu_count].id) < 0)
        weft__count(&worker->counters.refused_cpu_bindings, 1);
}

static void *run_thread(void *argument)
{
    struct launch *launch = argument;
    struct weft__worker *worker = launch->worker;
    struct weft__goal goal = {may_end, WEFT__NEVER};

    settle_thread(worker);
    weft__worker_enter(worker);

    int status = launch->begun.tag = weft__worker_begin(worker);
    weft__wakeup_fire(&launch->begun);
    if (status == 0) {
        do
            weft__worker_run(worker, &goal);
        while (!weft__load(&worker->registry->stopping, RELAXED) &&
               !weft__service_leave(&worker->service));
        weft__worker_end(worker);
        /* It may have run the last task without parking afterwards. */
        weft__registry_note_progress(worker->registry);
    }
    weft__worker_exit(worker, NULL);
    return NULL;
}

static void join_thread(struct weft__worker *worker)
{
    if (worker->has_thread)
        pthread_join(worker->thread, NULL);
    worker->has_thread = false;
}

static int start_thread(struct weft__worker *worker)
{
    struct launch launch = {.worker = worker};

    join_thread(worker);
    weft__wakeup_init(&launch.begun, NULL);

    int status = weft__thread_start(&worker->thread, run_thread, &launch);
    if (status < 0)
        return status;
    worker->has_thread = true;
    weft__wakeup_wait(&launch.begun, WEFT__NEVER);
    if (launch.begun.tag < 0)
        join_thread(worker);
    return launch.begun.tag;
}

static int add_locked(struct weft__registry *registry)
{
    for (unsigned number = 0; number < registry->options.max_workers; number++) {
        struct weft__worker *worker = registry->workers[number];
        int status = 0;

        if (weft__service_status(&worker->service) == WEFT__SERVING)
            continue;
        if (weft__service_enter(&worker->service, WEFT__RETIRING, WEFT__SERVING))
            weft__fetch_add(&registry->serving, 1, RELAXED);
        else
            status = start_thread(worker);
        return status < 0 ? status : weft__worker_reference(worker);
    }
    return -ENOSPC;
}

int weft__workers_add(struct weft__registry *registry)
{
    weft__lock(&registry->resizing);
    int status = weft__load(&registry->stopping, RELAXED) ? -ESHUTDOWN : add_locked(registry);
    weft__unlock(&registry->resizing);
    return status;
}

void weft__workers_add_spare(struct weft__registry *registry)
{
    if (!weft__try_lock(&registry->resizing))
        return;
    for (unsigned number = registry->options.max_workers; number < registry->slot_count; number++) {
        if (!registry->workers[number]->has_thread) {
            start_thread(registry->workers[number]);
            break;
        }
    }
    weft__unlock(&registry->resizing);
}

static int retire(struct weft__worker *worker, int generation, bool only_if_unpinned)
{
    struct weft__registry *registry = worker->registry;
    int status = -ESRCH;

    weft__lock(&registry->resizing);
    if (weft__load(&registry->serving, RELAXED) == 1) {
        if (weft__serves(weft__load(&worker->service, RELAXED), generation))
            status = -EBUSY;
    } else if (weft__service_retire(&worker->service, generation, only_if_unpinned)) {
        weft__fetch_sub(&registry->serving, 1, RELAXED);
        weft__notify(worker);
        status = 0;
    }
    weft__unlock(&registry->resizing);
    return status;
}

bool weft__workers_shrink(struct weft__registry *registry)
{
    for (unsigned number = registry->options.max_workers; number-- > 0;) {
        if (retire(registry->workers[number], WEFT__ANY_GENERATION, true) == 0)
            return true;
    }
    return false;
}

void weft__workers_stop(struct weft__registry *registry)
{
    weft__lock(&registry->resizing);
    for (unsigned number = 0; number < registry->slot_count; number++)
        weft__notify(registry->workers[number]);
    for (unsigned number = 0; number < registry->slot_count; number++)
        join_thread(registry->workers[number]);
    weft__unlock(&registry->resizing);
}

static int check_resizable(const struct weft__registry *registry)
{
    if (registry->options.on_caller_thread)
        return -ENOTSUP;
    /* A hook runs while a resize waits for it. */
    if (weft__own_worker(registry) && !weft__here->task)
        return -EDEADLK;
    return weft__load(&registry->host.phase, RELAXED) == WEFT__PHASE_OPEN ? 0 : -ESHUTDOWN;
}

int weft_worker_add(weft_runtime *runtime)
{
    struct weft__registry *registry = weft__registry_of(runtime);
    int status = check_resizable(registry);

    if (status == 0 && (status = weft__workers_add(registry)) >= 0 && registry->options.min_workers)
        weft__monitor_start_sampling(registry);
    return status;
}

int weft_worker_retire(weft_runtime *runtime, int worker)
{
    struct weft__registry *registry = weft__registry_of(runtime);
    struct weft__worker *found;
    int generation, status = check_resizable(registry);

    if (status < 0 || (status = weft__registry_find(registry, worker, &found, &generation)) < 0)
        return status;
    return weft__is_spare(found) ? -EINVAL : retire(found, generation, false);
}
