/* What makes a runtime a test runtime, or a host of a simulation.
 *
 * Its workers are virtual: they have no threads, and whichever thread runs the test takes the part
 * of each in turn, for one poll at a time. They share one driver, one timer wheel and one virtual
 * clock. A seed decides which task is polled next, so one seed gives one run. Only the thread that
 * has entered the runtime may touch any of this. */
#pragma once

#include "executor/loop.h"
#include "io/core/driver.h"
#include "runtime/reports/printer.h"

struct weft__test {
    const struct weft__test_methods *methods;
    uint64_t seed;
    int64_t first_instant;

    struct weft__registry *registry; /* NULL until the runtime is being built */
    bool has_workers;
    bool moves_tasks; /* the program's policy would let a task change its worker */
    struct weft__wheel wheel;
    char *report; /* of the last deadlock, or NULL */
};

struct weft__test_methods {
    /* As weft__choose_driver. */
    int (*choose_driver)(struct weft__test *test, struct weft__backend *backend,
                         const char **problem);

    /* Runs until the goal, whose deadline is in virtual time. Returns 0, -ETIMEDOUT, -EDEADLK or
     * -ENOMEM. */
    int (*run)(struct weft__test *test, struct weft__goal *goal);

    /* Follows everything else in the runtime's destruction. */
    void (*destroy)(struct weft__test *test);

    /* Only a simulation sets the rest. The program calls its first runtime, which then acts for all
     * the hosts. */
    void (*close_handles)(struct weft__test *test); /* in place of weft__backend_close_handles */
    void (*begin_destruction)(struct weft__test *test);
    void (*dump)(struct weft__test *test, struct weft__printer *out);
    int (*start_trace)(struct weft__test *test, size_t memory);
    int (*stop_trace)(struct weft__test *test, FILE *stream);
};

/* Fires the timers of the wheel's next tick, and returns whether it held any. */
static inline bool weft__test_fire_next_timers(struct weft__test *test)
{
    size_t fired = weft__wheel_expire(&test->wheel, weft__wheel_next(&test->wheel));

    weft__count(&test->registry->workers[0]->counters.timers_fired, fired);
    return fired > 0;
}
