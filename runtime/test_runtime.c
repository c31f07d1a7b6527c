/* Making a test runtime, and reporting its deadlocks. */
#include "runtime/test_runtime.h"

#include "base/sized.h"
#include "base/text.h"
#include "runtime/printer.h"
#include "runtime/test_loop.h"
#include "task/join.h"

#include <inttypes.h>
#include <stdlib.h>
#include <weft/dump.h>

#define FIRST_INSTANT WEFT_SECONDS(1) /* 0 often stands for no instant at all */
#define FIRST_CAPACITY 64

static bool fill_defaults(weft_test_options *options)
{
    const char *seed = secure_getenv("WEFT_SEED");

    if (!options->io_patience)
        options->io_patience = WEFT_MS(10);
    if (!options->job_patience)
        options->job_patience = WEFT_SECONDS(1);
    return options->seed || !seed || !*seed ||
           weft__text_number(weft__text_of(seed), &options->seed);
}

static struct weft__test_loop *create_loop(const weft_test_options *options)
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

int weft__test_runtime_create(weft_runtime **runtime, const weft_test_options *options,
                              size_t options_size, size_t runtime_options_size)
{
    weft_test_options known;
    weft_runtime_options usual;
    struct weft__test_loop *loop;

    *runtime = NULL;
    if (weft__copy_sized(&known, sizeof known, options, options_size) < 0 ||
        weft__copy_sized(&usual, sizeof usual, known.runtime, runtime_options_size) < 0)
        return weft__runtime_explain(-EINVAL, "an option is newer than this library");
    if (!fill_defaults(&known))
        return weft__runtime_explain(-EINVAL, "WEFT_SEED must be a decimal number below 2^64");
    if (!(loop = create_loop(&known)))
        return weft__runtime_explain(-ENOMEM, "out of memory");
    usual.on_caller_thread = true;
    usual.policy = WEFT_POLICY_THREAD_PER_CORE; /* so that nothing counts parked workers */
    return weft__runtime_build(runtime, &usual, sizeof usual, loop);
}

void weft__test_set_clock(weft_runtime *runtime)
{
    runtime->registry.host.has_virtual_time = true;
    weft__store(&runtime->registry.host.virtual_time, FIRST_INSTANT, RELAXED);
}

void weft__test_set_worker(weft_runtime *runtime)
{
    struct weft__test_loop *loop = runtime->test;

    loop->worker = runtime->registry.workers[0];
    loop->worker->runs_stealable = true;
    weft__random_seed(&loop->worker->context.random, loop->options.seed);
}

void weft__test_destroy(struct weft__test_loop *loop)
{
    if (loop) {
        free(loop->runnable);
        free(loop->report);
    }
    free(loop);
}

/* Without memory the report is empty or short, and the error stands. */
static void report_deadlock(weft_runtime *runtime)
{
    struct weft__test_loop *loop = runtime->test;
    size_t size;

    free(loop->report);
    loop->report = NULL;

    struct weft__printer out = {.stream = open_memstream(&loop->report, &size)};
    if (!out.stream)
        return;
    weft__print(&out, "deadlock with seed %" PRIu64 " after ", loop->options.seed);
    weft__print_decimal(&out, (uint64_t)(weft_test_elapsed(runtime) / WEFT_MS(1)), 3);
    weft__print(&out, " s: no task can run, and no timer, I/O or job is pending\n");
    weft_dump_tasks(runtime, out.stream);
    (void)fclose(out.stream);
}

int weft__test_run(weft_runtime *runtime, struct weft__goal *goal, weft_time timeout)
{
    goal->deadline = weft__later(weft__host_now(&runtime->registry.host), timeout);

    int status = weft__test_loop_run(runtime->test, goal);
    if (status == -EDEADLK)
        report_deadlock(runtime);
    return status;
}

int weft__test_block_on(weft_runtime *runtime, struct weft__goal *goal, struct weft__task *root,
                        void *result)
{
    if (weft__test_run(runtime, goal, WEFT_FOREVER) == 0)
        return weft__join_collect(root, result);
    /* The call may borrow from its caller, who is about to move on. */
    weft__task_cancel(root, -ECANCELED);
    if (weft__test_loop_run(runtime->test, goal) == 0)
        weft__join_collect(root, result);
    else
        weft__detach(&root);
    return -EDEADLK;
}

weft_time weft_test_elapsed(const weft_runtime *runtime)
{
    return runtime && runtime->test ? weft__host_now(&runtime->registry.host) - FIRST_INSTANT
                                    : -EINVAL;
}

const char *weft_test_deadlock_report(const weft_runtime *runtime)
{
    return runtime && runtime->test && runtime->test->report ? runtime->test->report : "";
}
