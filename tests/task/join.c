/* Join handles. */
#include "support/process.h"
#include "support/tasks.h"

WEFT_ASYNC(void, join_early_and_late, (), (WEFT_HANDLE(int) early, late; int value;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_spawn(give(1), &self->early), 0);
    CHECK_EQ(weft_spawn(give_later(2, WEFT_MS(1)), &self->late), 0);
    CHECK_AWAIT(weft_join(&self->late, &self->value), 0);
    CHECK(self->value == 2 && !self->late);
    CHECK_AWAIT(weft_join(&self->early, &self->value), 0);
    CHECK_EQ(self->value, 1);
    WEFT_RETURN();
}

Test(join, gives_the_result_whether_or_not_the_task_has_ended)
{
    RUN(join_early_and_late(), .workers = 2);
}

WEFT_ASYNC(void, time_out_a_join, (), (WEFT_HANDLE(int) task; int value;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_spawn(wait_for_cancel(NULL), &self->task), 0);
    CHECK_AWAIT(weft_timeout(WEFT_US(100), weft_join(&self->task, &self->value)), -ETIMEDOUT);
    CHECK(!weft_is_finished(self->task));
    weft_cancel(self->task);
    weft_cancel(self->task);
    CHECK_AWAIT(weft_join(&self->task, &self->value), 0);
    CHECK_EQ(self->value, -ECANCELED);
    WEFT_RETURN();
}

Test(join, a_cancelled_join_leaves_the_handle_usable)
{
    RUN(time_out_a_join(), .workers = 2);
}

Test(join, a_thread_waits_with_a_time_out)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    WEFT_HANDLE(int) task;
    int value = 0;

    cr_assert_eq(weft_runtime_spawn(runtime, wait_for_cancel(NULL), &task), 0);
    cr_assert_eq(weft_join_wait(&task, &value, WEFT_MS(1)), -ETIMEDOUT);
    weft_cancel(task);
    cr_assert_eq(weft_join_wait(&task, &value, WEFT_FOREVER), 0);
    cr_assert_eq(value, -ECANCELED);
    stop_runtime(runtime);
}

Test(join, each_uncollected_result_reaches_the_destructor_once)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    WEFT_HANDLE(int) task;
    int value;

    for (int i = 0; i < 3000; i++) {
        cr_assert_eq(weft_runtime_spawn(runtime, give(1), &task, .drop_result = drop_int), 0);
        if (i % 3 == 0)
            weft_detach(&task);
        else
            cr_assert_eq(weft_join_wait(&task, i % 3 == 1 ? NULL : &value, PATIENCE), 0);
    }
    cr_assert_eq(weft_runtime_spawn(runtime, give(7), NULL, .drop_result = drop_int), 0);
    stop_runtime(runtime);
    cr_assert_eq(dropped_sum, 2007);
}

static void join_twice(void)
{
    weft_runtime *runtime = START_THREADLESS();
    WEFT_HANDLE(int) task;

    CHECK_EQ(weft_runtime_spawn(runtime, give(1), &task), 0);
    CHECK_EQ(weft_block_on(runtime, weft_join(&task, NULL), NULL), 0);
    weft_join_wait(&task, NULL, PATIENCE);
}

Test(join, joining_twice_is_reported_by_name)
{
    check_misuse(join_twice, "weft_join_wait");
}
