/* Naming the task that holds a stuck worker, to the program's hook. */
#include "executor/stall_report.h"

static uint64_t polls_of(const struct weft__worker *worker)
{
    return weft__counter_read(&worker->counters.polls);
}

/* The task may finish and be freed at any moment. So the monitor keeps the task slabs mapped,
 * checks that the pointer is one of their blocks, and takes a reference. It reports only if the
 * same poll is still running after it has read everything. */
static void report(struct weft__worker *worker, int64_t now)
{
    struct weft__registry *registry = worker->registry;

    weft__pool_hold_listed(registry->shared.pool);

    struct weft__task *task = weft__load(&worker->context.task, RELAXED);
    if (task && weft__pool_lists(registry->shared.pool, task) &&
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
    weft__pool_drop_listed(registry->shared.pool);
}

/* A batch of many polls can need rescue too, but the hook is told only of a single long poll. */
void weft__track_stall(struct weft__worker *worker, int64_t now)
{
    const weft_runtime_options *options = &worker->registry->options;

    if (worker->stall.since < worker->long_batch.began || polls_of(worker) != worker->stall.polls) {
        worker->stall.polls = polls_of(worker);
        worker->stall.since = now;
        worker->stall.is_reported = false;
    } else if (!worker->stall.is_reported &&
               now - worker->stall.since >= options->stall_threshold) {
        worker->stall.is_reported = true;
        if (options->on_stall) {
            /* This context belongs to no worker. It lets the hook call weft_runtime_current. */
            weft__here = &(struct weft__context){.shared = &worker->registry->shared};
            report(worker, now);
            weft__here = NULL;
        }
    }
}
