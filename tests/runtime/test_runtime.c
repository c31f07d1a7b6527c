/* The test runtime's deadlock reports, and what it refuses. */
#include "testing.h"

#include <criterion/redirect.h>
#include <signal.h>

static int child_line, parent_line;

WEFT_ASYNC(int, wait_in_vain, ((weft_token *, token)), ())
{
    WEFT_BEGIN;
    child_line = __LINE__ + 1;
    WEFT_TRY(weft_token_cancelled(self->token));
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, fire_too_late, ((weft_token *, token)), (WEFT_HANDLE(int) child;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_spawn(wait_in_vain(self->token), &self->child, .name = "li\"ne\n"), 0);
    WEFT_DEFER {
        weft_detach(&self->child);
    }
    CHECK_AWAIT(weft_sleep(HOUR), 0);
    parent_line = __LINE__ + 1;
    WEFT_TRY(weft_join(&self->child, NULL));
    weft_token_cancel(self->token);
    WEFT_RETURN(0);
}

Test(deadlock, is_an_error_with_a_report_of_each_task_and_line)
{
    weft_runtime *runtime = START_TEST(.seed = 42);
    weft_token *token;
    int result = 0;

    cr_assert_eq(weft_token_create(&token, NULL), 0);
    cr_assert_str_empty(weft_test_deadlock_report(runtime));
    cr_assert_eq(weft_block_on(runtime, fire_too_late(token), &result), -EDEADLK);
    cr_assert_eq(result, -ECANCELED);

    const char *report = weft_test_deadlock_report(runtime);
    EXPECT_IN(report, "deadlock with seed 42 after 3600.000 s");
    EXPECT_IN(report, "\"fire_too_late\": waiting for weft_join, on worker 0, age 3600.0 s\n");
    EXPECT_IN(report, "\"li\\\"ne\\n\": waiting for weft_token_cancelled");
    EXPECT_IN(report, "wait_in_vain at %s:%d\n", __FILE__, child_line);
    EXPECT_IN(report, "fire_too_late at %s:%d\n", __FILE__, parent_line);

    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, HOUR), -EDEADLK);
    EXPECT_IN(weft_test_deadlock_report(runtime), "\n1 task\n");
    weft_runtime_destroy(runtime);
    weft_token_release(token);
}

Test(deadlock, a_shielded_call_is_left_to_end_later)
{
    weft_runtime *runtime = START_TEST();
    weft_token *token;

    cr_assert_eq(weft_token_create(&token, NULL), 0);
    cr_assert_eq(weft_block_on(runtime, weft_shield(wait_in_vain(token)), NULL), -EDEADLK);
    weft_token_cancel(token);
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, 0), 0);
    weft_runtime_destroy(runtime);
    weft_token_release(token);
}

Test(deadlock, aborts_a_destruction_rather_than_hang_it, .signal = SIGABRT,
     .init = cr_redirect_stderr)
{
    weft_runtime *runtime = START_TEST();

    cr_assert_eq(weft_runtime_spawn(runtime, weft_shield(weft_sleep(WEFT_FOREVER)), NULL), 0);
    weft_runtime_destroy(runtime);
}

Test(test_runtime, refuses_what_it_cannot_do)
{
    weft_runtime *runtime = START_TEST();

    cr_assert_eq(weft_runtime_step(runtime), -ENOTSUP);
    cr_assert_eq(weft_runtime_descriptor(runtime), -ENOTSUP);
    weft_runtime_destroy(runtime);
    cr_assert_eq(
        weft_test_runtime_create(
            &runtime, &(weft_test_options){.runtime = &(weft_runtime_options){.workers = 1025}}),
        -EINVAL);
    cr_assert_null(runtime);
    runtime = START_RUNTIME(.workers = 1);
    cr_assert_eq(weft_test_elapsed(runtime), -EINVAL);
    cr_assert_str_empty(weft_test_deadlock_report(runtime));
    stop_runtime(runtime);
}
