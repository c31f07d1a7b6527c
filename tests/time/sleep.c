/* Sleeps and intervals on the real clock. */
#include "support/tasks.h"

WEFT_ASYNC(void, sleep_late_in_a_poll, ((weft_time, duration)), (weft_time began;))
{
    WEFT_BEGIN;
    self->began = weft_now();
    SPIN_UNTIL(weft_now() > self->began + WEFT_US(30));
    self->began = weft_now();
    CHECK_AWAIT(weft_sleep(self->duration), 0);
    CHECK(weft_now() - self->began >= self->duration);
    WEFT_RETURN();
}

WEFT_ASYNC(void, sleep_many_times, (), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_spawn(weft_sleep_until(WEFT_FOREVER - 1), NULL), 0);
    WEFT_SCOPE_OPEN(self->scope);
    for (int i = 0; i < 500; i++)
        CHECK_EQ(weft_scope_spawn(self->scope, sleep_late_in_a_poll(WEFT_US(i * 3))), 0);
    WEFT_RETURN();
}

Test(sleep, none_ends_early_even_beside_one_for_the_end_of_time)
{
    RUN(sleep_many_times(), .workers = 2);
}

/* Takes one late tick, and gives when the next one is due. */
WEFT_ASYNC(weft_time, miss_ticks,
           ((weft_missed_tick, missed), (weft_time, first), (weft_time, period)),
           (weft_interval interval;))
{
    WEFT_BEGIN;
    self->interval =
        (weft_interval){.period = self->period, .next = self->first, .missed = self->missed};
    CHECK_AWAIT(weft_tick(&self->interval), 0);
    WEFT_RETURN(self->interval.next);
}

Test(interval, a_missed_tick_is_skipped_repeated_or_delays_the_rest)
{
    weft_time before = weft_now(), period = before / 5, first = 1, next = 0;

    cr_assert_eq(weft_block_on(NULL, miss_ticks(WEFT_MISSED_BURST, first, period), &next), 0);
    cr_assert_eq(next, first + period);
    cr_assert_eq(weft_block_on(NULL, miss_ticks(WEFT_MISSED_SKIP, first, period), &next), 0);
    cr_assert(next > before && next <= weft_now() + period && (next - first) % period == 0);
    cr_assert_eq(weft_block_on(NULL, miss_ticks(WEFT_MISSED_DELAY, first, period), &next), 0);
    cr_assert(next >= before + period && next <= weft_now() + period);
}

WEFT_ASYNC(void, misuse_and_cancel_ticks, (), (weft_interval interval; weft_time due;))
{
    WEFT_BEGIN;
    self->interval = (weft_interval){0};
    CHECK_AWAIT(weft_tick(&self->interval), -EINVAL);
    self->interval = (weft_interval){.period = 1, .reserved[2] = 1};
    CHECK_AWAIT(weft_tick(&self->interval), -EINVAL);
    self->interval = (weft_interval){.period = PATIENCE};
    CHECK_AWAIT(weft_timeout(0, weft_tick(&self->interval)), -ETIMEDOUT);
    self->due = self->interval.next;
    CHECK_AWAIT(weft_timeout(0, weft_tick(&self->interval)), -ETIMEDOUT);
    CHECK_EQ(self->interval.next, self->due);
    WEFT_RETURN();
}

Test(interval, needs_a_period_and_keeps_a_tick_that_was_cancelled)
{
    RUN(misuse_and_cancel_ticks(), .workers = 1);
}
