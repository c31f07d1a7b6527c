/* Time-outs, shields and task-local values. */
#include "support/tasks.h"

WEFT_ASYNC(int, outlast_a_time_out, (), ())
{
    WEFT_BEGIN;
    WEFT_DEFER {
        CHECK_EQ(weft_cancelled(), 0);
        CHECK_AWAIT(weft_sleep(WEFT_US(10)), 0);
        CHECK_AWAIT(weft_timeout(WEFT_US(10), wait_for_cancel(NULL)), -ETIMEDOUT);
    }
    CHECK_AWAIT(wait_for_cancel(NULL), -ETIMEDOUT);
    CHECK_AWAIT(weft_sleep(0), -ETIMEDOUT);
    CHECK_AWAIT(weft_timeout(PATIENCE, weft_yield()), -ETIMEDOUT);
    CHECK_AWAIT(weft_shield(give_later(3, WEFT_US(10))), 3);
    CHECK_AWAIT(weft_shield(weft_timeout(WEFT_US(10), wait_for_cancel(NULL))), -ETIMEDOUT);
    CHECK_EQ(weft_cancelled(), -ETIMEDOUT);
    WEFT_RETURN(9);
}

WEFT_ASYNC(void, nest_regions, (), (int status;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_timeout(WEFT_US(50), outlast_a_time_out(), &self->status), 9);
    CHECK_EQ(self->status, 0);
    CHECK_AWAIT(weft_sleep(0), 0);
    CHECK_AWAIT(weft_deadline(weft_after(WEFT_US(50)), wait_for_cancel(NULL), &self->status),
                -ETIMEDOUT);
    CHECK_EQ(self->status, -ETIMEDOUT);
    WEFT_RETURN();
}

Test(region, cancellation_is_sticky_inside_ends_outside_and_spares_shields)
{
    RUN(nest_regions(), .workers = 2);
}

WEFT_ASYNC(void, use_extreme_time_outs, (), ())
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_timeout(0, give(1)), 1);
    CHECK_AWAIT(weft_timeout(0, wait_for_cancel(NULL)), -ETIMEDOUT);
    CHECK_AWAIT(weft_timeout(INT64_MIN, wait_for_cancel(NULL)), -ETIMEDOUT);
    CHECK_AWAIT(weft_deadline(INT64_MIN, wait_for_cancel(NULL)), -ETIMEDOUT);
    CHECK_AWAIT(weft_timeout(WEFT_FOREVER, give_later(2, WEFT_MS(1))), 2);
    CHECK_AWAIT(weft_deadline(WEFT_FOREVER - 1, give_later(3, WEFT_MS(1))), 3);
    CHECK_AWAIT(weft_timeout(WEFT_MS(1), weft_sleep_until(WEFT_FOREVER - 1)), -ETIMEDOUT);
    WEFT_RETURN();
}

Test(region, zero_negative_and_huge_time_outs_neither_overflow_nor_hang)
{
    RUN(use_extreme_time_outs(), .workers = 1);
}

WEFT_ASYNC(int, compute_until_cancelled, (), ())
{
    WEFT_BEGIN;
    SPIN_UNTIL(weft_cancelled());
    WEFT_RETURN(weft_cancelled());
}

WEFT_ASYNC(int, loop_in_slices, (), ())
{
    WEFT_BEGIN;
    for (;;)
        WEFT_TRY(weft_yield_if_due());
}

WEFT_ASYNC(void, time_out_busy_calls, (), ())
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_timeout(WEFT_MS(1), compute_until_cancelled()), -ETIMEDOUT);
    CHECK_AWAIT(weft_timeout(WEFT_MS(1), loop_in_slices()), -ETIMEDOUT);
    WEFT_RETURN();
}

Test(region, a_call_that_never_waits_still_sees_its_deadline)
{
    RUN(time_out_busy_calls(), .on_caller_thread = true);
}

static WEFT_TASK_LOCAL_KEY(const int) request_key;

WEFT_ASYNC(int, read_request, (), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(weft_yield());
    WEFT_RETURN(weft_task_local(request_key) ? *weft_task_local(request_key) : 0);
}

WEFT_ASYNC(void, share_request, (),
           (WEFT_SCOPE(int) scope; WEFT_HANDLE(int) stranger; int value, other;))
{
    static const int inner = 2;

    WEFT_BEGIN;
    CHECK_AWAIT(weft_with_task_local(request_key, &inner, read_request()), 2);
    CHECK_AWAIT(weft_shield(read_request()), 1);
    WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(&self->value, read_request()),
                              WEFT_BRANCH(&self->other, read_request())));
    CHECK(self->value == 1 && self->other == 1);
    WEFT_SCOPE_OPEN(self->scope);
    CHECK_EQ(weft_scope_place(self->scope, read_request()), 0);
    CHECK_AWAIT(weft_scope_next(self->scope, &self->value), 0);
    CHECK_EQ(self->value, 1);
    CHECK_EQ(weft_spawn(read_request(), &self->stranger), 0);
    CHECK_AWAIT(weft_join(&self->stranger, &self->value), 0);
    CHECK_EQ(self->value, 0);
    WEFT_RETURN();
}

Test(task_local, a_value_reaches_callees_and_structured_children_only)
{
    static const int outer = 1;

    cr_assert_null(weft_task_local(request_key));
    RUN(weft_with_task_local(request_key, &outer, share_request()), .workers = 2);
}
