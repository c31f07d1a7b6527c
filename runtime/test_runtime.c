/* Making a test runtime, and reporting its deadlocks. */
#include "runtime/test_runtime.h"

#include "base/environment.h"
#include "base/sized.h"
#include "base/text.h"
#include "runtime/reports/printer.h"
#include "runtime/test_loop.h"
#include "task/join.h"

#include <inttypes.h>
#include <stdlib.h>
#include <weft/dump.h>

static bool fill_defaults(weft_test_options *options)
{
    const char *seed = weft__environment("WEFT_SEED");

    if (!options->io_patience)
        options->io_patience = WEFT_MS(10);
    if (!options->job_patience)
        options->job_patience = WEFT_SECONDS(1);
    return options->seed || !seed || !*seed ||
           weft__text_number(weft__text_of(seed), &options->seed);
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
    if (!(loop = weft__test_loop_create(&known)))
        return weft__runtime_explain(-ENOMEM, "out of memory");
    usual.on_caller_thread = true;
    usual.policy = WEFT_POLICY_THREAD_PER_CORE; /* so that nothing counts parked workers */
    return weft__runtime_build(runtime, &usual, sizeof usual, loop);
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
    return runtime && runtime->test ? weft__host_now(&runtime->registry.host) - WEFT__FIRST_INSTANT
                                    : -EINVAL;
}

const char *weft_test_deadlock_report(const weft_runtime *runtime)
{
    return runtime && runtime->test && runtime->test->report ? runtime->test->report : "";
}
