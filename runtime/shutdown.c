/* Shutting down. The calling thread:
 *
 * 1. closes the count of outside spawns, so that only the runtime's own tasks and jobs can still
 *    spawn;
 * 2. sets the phase, after which a worker that parks, or a job that ends, bumps the `progress`
 *    futex;
 * 3. cancels every task, if it was asked to, by walking the slabs that hold them;
 * 4. waits on that futex until as many tasks have finished as were spawned. If the runtime has no
 *    threads, it runs the worker itself instead.
 *
 * The workers keep running until the runtime is destroyed. */
#include "runtime/shutdown.h"

#include "runtime/testing/run.h"

#include <weft/worker.h>

#define FIRST_SWEEP_PAUSE WEFT_MS(10)
#define LONGEST_SWEEP_PAUSE WEFT_SECONDS(1)

static void close_to_outside_spawns(struct weft__shared *shared, enum weft__phase phase)
{
    uint32_t seen = weft__load(&shared->phase, RELAXED);

    weft__striped_close(&shared->spawned);
    while (seen < phase && !weft__cas(&shared->phase, &seen, phase, RELAXED, RELAXED)) {
    }
    /* Pairs with the fences in weft__worker_announce_park and weft__schedule_progress. Either this
     * thread counts their finished tasks, or they see the phase and wake it. */
    weft__fence(SEQ_CST);
}

static void cancel_task(struct weft__task *task, void *context)
{
    (void)context;
    if (!(task->flags & (WEFT__TASK_EXEMPT | WEFT__TASK_SUPERVISED)))
        weft__task_cancel(task, -ECANCELED);
}

static bool is_drained(struct weft__worker *worker, struct weft__goal *goal)
{
    (void)goal;
    return weft__registry_is_drained(worker->registry);
}

static bool wait_until_drained(struct weft__registry *registry, int64_t deadline)
{
    if (registry->options.on_caller_thread)
        return weft__worker_run(registry->workers[0], &(struct weft__goal){is_drained, deadline});
    for (;;) {
        /* Pairs with weft__registry_note_progress. */
        uint32_t progress = weft__load(&registry->progress, ACQUIRE);

        if (weft__registry_is_drained(registry))
            return true;
        if (!weft__futex_wait(&registry->progress, progress, (uint64_t)deadline))
            return weft__registry_is_drained(registry);
    }
}

/* A task that is spawned during the first sweep can be missed by the sweep, and also miss the phase
 * that would make it start cancelled. A fence in every spawn would prevent that. Sweeping again
 * while tasks remain is cheaper. */
static bool cancel_until_drained(struct weft__registry *registry, int64_t deadline)
{
    for (int64_t pause = FIRST_SWEEP_PAUSE;; pause += pause < LONGEST_SWEEP_PAUSE ? pause : 0) {
        weft__task_walk(&registry->shared, cancel_task, NULL);

        int64_t next_sweep = weft__clock_after(pause);
        if (wait_until_drained(registry, next_sweep < deadline ? next_sweep : deadline))
            return true;
        if (next_sweep >= deadline)
            return false;
    }
}

void weft__cancel_all_tasks(struct weft__shared *shared)
{
    close_to_outside_spawns(shared, WEFT__PHASE_CANCELLING);
    weft__task_walk(shared, cancel_task, NULL);
}

/* Only a spawn from another thread could escape the sweep, and a test does not race with itself. */
static int drain_test_runtime(weft_runtime *runtime, bool cancels, weft_time timeout)
{
    if (cancels)
        weft__cancel_all_tasks(&runtime->registry.shared);
    return weft__test_run(runtime, &(struct weft__goal){.is_reached = is_drained}, timeout);
}

int weft_runtime_shutdown(weft_runtime *runtime, weft_shutdown_mode mode, weft_time timeout)
{
    struct weft__context *previous = NULL;

    if (!runtime || mode > WEFT_SHUTDOWN_CANCEL)
        return -EINVAL;
    if (weft__worker_context() || weft_runtime_current() == runtime)
        return -EDEADLK;

    struct weft__registry *registry = &runtime->registry;
    int64_t deadline = weft__clock_after(timeout);
    bool cancels = mode == WEFT_SHUTDOWN_CANCEL;

    if (registry->options.on_caller_thread && weft__runtime_enter(runtime, &previous) < 0)
        return -EBUSY;
    close_to_outside_spawns(&registry->shared,
                            cancels ? WEFT__PHASE_CANCELLING : WEFT__PHASE_DRAINING);

    int status = 0;
    if (runtime->test)
        status = drain_test_runtime(runtime, cancels, timeout);
    else if (!(cancels ? cancel_until_drained : wait_until_drained)(registry, deadline))
        status = -ETIMEDOUT;
    if (registry->options.on_caller_thread)
        weft__runtime_exit(runtime, previous);
    return status;
}
