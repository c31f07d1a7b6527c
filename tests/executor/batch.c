/* Fairness on one worker: no source of tasks is starved. */
#include "support/tasks.h"

struct rally {
    weft_waker *players[2];
    atomic_long exchanges;
    atomic_int is_over;
};

WEFT_ASYNC(void, play, ((struct rally *, rally), (int, side)), ())
{
    struct rally *rally = self->rally;

    WEFT_BEGIN;
    rally->players[self->side] = weft_waker_current();
    while (!rally->is_over) {
        rally->exchanges += self->side;
        weft_waker_wake(rally->players[!self->side]);
        WEFT_SUSPEND();
    }
    weft_waker_wake(rally->players[!self->side]);
    WEFT_RETURN();
}

WEFT_ASYNC(long, read_exchanges, ((struct rally *, rally)), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(self->rally->exchanges);
}

#define CHECK_PROMPT(spawn)                                    \
    do {                                                       \
        CHECK_EQ(spawn, 0);                                    \
        self->before = self->rally->exchanges;                 \
        CHECK_AWAIT(weft_join(&self->third, &self->after), 0); \
        CHECK(self->after - self->before <= 256);              \
    } while (0)

WEFT_ASYNC(void, interrupt_rally, ((struct rally *, rally)),
           (WEFT_HANDLE(long) third; long before, after;))
{
    WEFT_BEGIN;
    CHECK_PROMPT(weft_spawn(read_exchanges(self->rally), &self->third));
    CHECK_PROMPT(weft_spawn_local(read_exchanges(self->rally), &self->third));
    self->before = self->rally->exchanges;
    WEFT_AWAIT(weft_sleep_until(0));
    CHECK(self->rally->exchanges - self->before <= 256);
    WEFT_RETURN();
}

Test(fairness, two_tasks_that_wake_each_other_let_a_third_in_within_256_exchanges)
{
    for (int pinned = 0; pinned < 2; pinned++) {
        weft_runtime *runtime = START_RUNTIME(.workers = 1, .rescue = WEFT_SWITCH_OFF);
        struct rally rally = {0};
        WEFT_HANDLE(long) outsider;
        long after = 0;

        for (int side = 0; side < 2; side++)
            cr_assert_eq(pinned ? weft_spawn_pinned(runtime, play(&rally, side), NULL)
                                : weft_runtime_spawn(runtime, play(&rally, side), NULL),
                         0);
        SPIN_UNTIL(rally.exchanges > 1000);
        cr_assert_eq(weft_block_on(runtime, interrupt_rally(&rally), NULL), 0);
        cr_assert_eq(weft_runtime_spawn(runtime, read_exchanges(&rally), &outsider), 0);

        long before = rally.exchanges;
        cr_assert_eq(weft_join_wait(&outsider, &after, PATIENCE), 0);
        cr_assert_leq(after - before, 256);
        rally.is_over = 1;
        weft_runtime_destroy(runtime);
        weft_waker_release(rally.players[0]);
        weft_waker_release(rally.players[1]);
    }
}

/* One runs for each side. It notes the exchange at which the timer is surely due. */
WEFT_ASYNC(void, play_past,
           ((struct rally *, rally), (int, side), (weft_time, due), (long *, noted)), ())
{
    struct rally *rally = self->rally;

    WEFT_BEGIN;
    rally->players[self->side] = weft_waker_current();
    while (!rally->is_over) {
        if (!*self->noted && real_time() > self->due)
            *self->noted = rally->exchanges + 1;
        rally->exchanges += self->side;
        weft_waker_wake(rally->players[!self->side]);
        WEFT_SUSPEND();
    }
    weft_waker_wake(rally->players[!self->side]);
    WEFT_RETURN();
}

WEFT_ASYNC(void, sleep_through_rally, ((struct rally *, rally)),
           (WEFT_SCOPE(void) players; weft_time deadline; long noted;))
{
    WEFT_BEGIN;
    self->noted = 0;
    self->deadline = weft_after(WEFT_MS(2));
    WEFT_SCOPE_OPEN(self->players);
    for (int side = 0; side < 2; side++)
        CHECK_EQ(
            weft_scope_spawn(self->players, play_past(self->rally, side,
                                                      self->deadline + WEFT_US(10), &self->noted)),
            0);
    CHECK_AWAIT(weft_sleep_until(self->deadline), 0);
    CHECK(!self->noted || self->rally->exchanges - self->noted <= 256);
    self->rally->is_over = 1;
    WEFT_RETURN();
}

Test(fairness, a_timer_that_falls_due_in_a_rally_fires_within_256_exchanges)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1, .rescue = WEFT_SWITCH_OFF);

    for (int round = 0; round < 20; round++) {
        struct rally rally = {0};

        cr_assert_eq(weft_block_on(runtime, sleep_through_rally(&rally), NULL), 0);
        weft_waker_release(rally.players[0]);
        weft_waker_release(rally.players[1]);
    }
    stop_runtime(runtime);
}

WEFT_ASYNC(void, respawn_until, ((atomic_int *, counter), (int, goal)), ())
{
    WEFT_BEGIN;
    if (*self->counter < self->goal)
        CHECK_EQ(weft_spawn(respawn_until(self->counter, self->goal), NULL), 0);
    WEFT_RETURN();
}

WEFT_ASYNC(void, bury_tasks, ((atomic_int *, counter)), ())
{
    WEFT_BEGIN;
    CHECK_EQ(weft_spawn(count_once(self->counter), NULL), 0);
    CHECK_EQ(weft_spawn_local(count_once(self->counter), NULL), 0);
    CHECK_EQ(weft_spawn(respawn_until(self->counter, 2), NULL), 0);
    CHECK_AWAIT(weft_timeout(PATIENCE, wait_until(self->counter, 2)), 0);
    WEFT_RETURN();
}

Test(fairness, an_endless_chain_of_spawns_starves_neither_old_nor_pinned_nor_woken_tasks)
{
    atomic_int counter = 0;

    RUN(bury_tasks(&counter), .on_caller_thread = true);
}

WEFT_ASYNC(void, loop_on_what_is_ready, ((atomic_int *, counter), (bool, is_cancelled)),
           (weft_token * fired;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_token_create(&self->fired, NULL), 0);
    weft_token_cancel(self->fired);
    CHECK_EQ(weft_spawn(count_once(self->counter), NULL), 0);
    while (*self->counter == 0)
        WEFT_AWAIT(weft_with_token(self->is_cancelled ? self->fired : NULL,
                                   weft_token_cancelled(self->fired)));
    weft_token_release(self->fired);
    WEFT_RETURN();
}

Test(fairness, a_loop_on_a_ready_or_cancelled_operation_lets_others_run)
{
    for (int is_cancelled = 0; is_cancelled < 2; is_cancelled++) {
        atomic_int counter = 0;

        RUN(loop_on_what_is_ready(&counter, is_cancelled), .on_caller_thread = true);
    }
}

WEFT_ASYNC(void, yield_to_children, ((atomic_int *, counter)), ())
{
    WEFT_BEGIN;
    for (int i = 0; i < 5; i++) {
        CHECK_EQ(weft_spawn(count_once(self->counter), NULL), 0);
        CHECK_EQ(weft_spawn_local(count_once(self->counter), NULL), 0);
    }
    WEFT_AWAIT(weft_yield());
    CHECK_EQ(*self->counter, 10);
    WEFT_RETURN();
}

Test(fairness, a_task_that_yields_goes_behind_the_others)
{
    atomic_int counter = 0;

    RUN(yield_to_children(&counter), .on_caller_thread = true);
}
