/* The timer wheel against a plain array, with seeded random operations. */
#include "time/wheel.h"

#include "support/harness.h"

enum {
    TIMERS = 300,
    STEPS = 30000,
    TICK = 4096
};

static struct weft__wheel wheels[2];
static struct weft__timer timers[TIMERS];
static bool is_running[TIMERS];

static int64_t random_span(struct weft__random *random, unsigned most_bits)
{
    return (int64_t)(weft__random_next(random) >> (63 - weft__random_below(random, most_bits)));
}

static void check_after_expiry(const struct weft__wheel *wheel, int64_t now)
{
    for (int i = 0; i < TIMERS; i++) {
        if (!is_running[i])
            continue;
        if (weft__wakeup_fired(&timers[i].wakeup)) {
            CHECK(timers[i].deadline <= now);
            is_running[i] = false;
        } else {
            CHECK(timers[i].deadline > now - TICK);
            CHECK(weft__wheel_next(wheel) - TICK <= timers[i].deadline);
        }
    }
    CHECK(weft__wheel_next(wheel) > now);
}

Test(wheel, fires_each_timer_within_a_tick_and_never_early)
{
    struct weft__context context = {.timers = &wheels[0]};
    struct weft__random random;
    int64_t now = 1;

    weft__random_seed(&random, 7);
    weft__wheel_init(&wheels[0]);
    weft__wheel_init(&wheels[1]);
    for (int step = 0; step < STEPS; step++) {
        unsigned i = weft__random_below(&random, TIMERS);

        if (is_running[i])
            weft__timer_stop(&timers[i]);
        timers[i].deadline = weft__later(now - TICK * (now > TICK), random_span(&random, 63));
        weft__timer_start(&context, &timers[i], false);
        is_running[i] = true;
        if (step % 1000 == 0) {
            struct weft__wheel *other = &wheels[context.timers == &wheels[0]];

            weft__wheel_move(context.timers, other);
            cr_assert_eq(weft__wheel_next(context.timers), WEFT__NEVER);
            context.timers = other;
        }
        now += random_span(&random, step % 100 == 0 ? 50 : 24);
        weft__wheel_expire(context.timers, now);
        check_after_expiry(context.timers, now);
    }
    for (int i = 0; i < TIMERS; i++)
        weft__timer_stop(&timers[i]);
    cr_assert_eq(weft__wheel_next(context.timers), WEFT__NEVER);
}
