/* The test runtime's clock. */
#include "testing.h"

WEFT_ASYNC(void, time_out_often, ((int, left)), ())
{
    WEFT_BEGIN;
    while (self->left-- > 0)
        CHECK_AWAIT(weft_timeout(WEFT_SECONDS(1), weft_sleep(WEFT_SECONDS(2))), -ETIMEDOUT);
    WEFT_RETURN();
}

Test(virtual_time, an_hour_of_time_outs_takes_exactly_an_hour)
{
    cr_assert_eq(TIME_OF(time_out_often(3600)), HOUR);
}

WEFT_ASYNC(void, tick_on_time, (), (weft_interval interval; weft_time start; int ticks;))
{
    WEFT_BEGIN;
    self->interval = (weft_interval){.period = WEFT_MS(10)};
    self->start = weft_now();
    for (self->ticks = 1; self->ticks <= 1000; self->ticks++) {
        CHECK_AWAIT(weft_tick(&self->interval), 0);
        CHECK_EQ(weft_now() - self->start, self->ticks * WEFT_MS(10));
        CHECK_AWAIT(weft_sleep(WEFT_MS(3)), 0);
    }
    WEFT_RETURN();
}

Test(virtual_time, an_interval_does_not_drift_in_a_thousand_ticks)
{
    cr_assert_eq(TIME_OF(tick_on_time()), WEFT_MS(10003));
}

WEFT_ASYNC(void, sleep_in_full, ((weft_time, duration)), (weft_time due;))
{
    WEFT_BEGIN;
    self->due = weft_after(self->duration);
    CHECK_AWAIT(weft_sleep(self->duration), 0);
    CHECK(weft_now() >= self->due && weft_now() < self->due + WEFT_US(5));
    WEFT_RETURN();
}

WEFT_ASYNC(void, sleep_in_crowd, (), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope);
    for (weft_time i = 0; i < 2000; i++)
        CHECK_EQ(weft_scope_spawn(self->scope, sleep_in_full(i * i * i * i)), 0);
    WEFT_RETURN();
}

Test(virtual_time, no_sleep_ends_early_whatever_its_length)
{
    cr_assert_eq(TIME_OF(sleep_in_crowd()), 1999LL * 1999 * 1999 * 1999);
}

Test(virtual_time, passes_beside_a_task_that_never_rests)
{
    cr_assert_eq(TIME_OF(weft_timeout(WEFT_MS(150), yield_until_cancelled())), WEFT_MS(150));
    cr_assert_eq(TIME_OF(weft_timeout(0, yield_until_cancelled())), 0);
}

Test(virtual_time, measures_a_shutdowns_time_out)
{
    weft_runtime *runtime = START_TEST();

    cr_assert_eq(weft_runtime_spawn(runtime, give_later(0, 2 * HOUR), NULL), 0);
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, HOUR), -ETIMEDOUT);
    cr_assert_eq(weft_test_elapsed(runtime), HOUR);
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, WEFT_FOREVER), 0);
    cr_assert_eq(weft_test_elapsed(runtime), 2 * HOUR);
    weft_runtime_destroy(runtime);
}
