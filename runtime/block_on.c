/* Running a call to its end from a plain thread. */
#include "runtime/testing/run.h"
#include "task/join.h"

struct task_goal {
    struct weft__goal goal;
    struct weft__task *task;
};

static bool has_ended(struct weft__worker *worker, struct weft__goal *goal)
{
    (void)worker;
    return weft__state_is_done(&WEFT__CONTAINER(goal, struct task_goal, goal)->task->state);
}

static int spawn_root(weft_runtime *runtime, const weft__call *call, struct weft__task **task)
{
    return weft__spawn(runtime, WEFT__SPAWN_PLACED, call, task, NULL, 0);
}

static int run_on_caller(weft_runtime *runtime, const weft__call *call, void *result)
{
    struct weft__worker *worker = runtime->registry.workers[0];
    struct task_goal root = {.goal = {has_ended, WEFT__NEVER}};
    struct weft__context *previous;
    int status = weft__runtime_enter(runtime, &previous);

    if (status < 0)
        return status;
    if ((status = spawn_root(runtime, call, &root.task)) == 0 && runtime->test) {
        status = weft__test_block_on(runtime, &root.goal, root.task, result);
    } else if (status == 0) {
        weft__worker_run(worker, &root.goal);
        /* No thread runs the worker until the next weft_block_on, so the call's last sends and
         * closes must be done now. */
        worker->driver->methods->poll(worker->driver, WEFT__ALL_EVENTS);
        status = weft__join_collect(root.task, result);
    }
    weft__runtime_exit(runtime, previous);
    return status;
}

static int run_on_workers(weft_runtime *runtime, const weft__call *call, void *result)
{
    struct weft__task *root;
    int status = spawn_root(runtime, call, &root);

    return status < 0 ? status : weft__join_wait(&root, result, WEFT_FOREVER);
}

int weft__block_on(weft_runtime *runtime, const weft__call *call, void *result)
{
    if (weft__worker_context())
        return -EDEADLK;
    /* A simulation has one thread, so a job there cannot wait for a task. Nor may this return
     * early, since the call may borrow from its caller. */
    if (weft__is_simulated())
        return -ENOTSUP;
    if (runtime)
        return (runtime->registry.options.on_caller_thread ? run_on_caller
                                                           : run_on_workers)(runtime, call, result);

    int status = weft_runtime_create(&runtime, NULL);
    if (status == 0)
        status = run_on_workers(runtime, call, result);
    weft_runtime_destroy(runtime);
    return status;
}
