/* What the pool's threads must not inherit from the worker that starts them. */
#include "support/harness.h"

#include <sched.h>
#include <sys/prctl.h>

static int usable_cpus(void)
{
    cpu_set_t set;

    CHECK_EQ(sched_getaffinity(0, sizeof set, &set), 0);
    return CPU_COUNT(&set);
}

WEFT_BLOCKING(int, count_cpus, ())
{
    return usable_cpus();
}

Test(affinity, a_thread_that_a_bound_worker_starts_may_use_every_cpu)
{
    int cpus = 0;

    RUN(weft_offload(count_cpus(), &cpus), .workers = 1, .bind_to_cpus = WEFT_SWITCH_ON);
    cr_assert_eq(cpus, usable_cpus());
}

WEFT_BLOCKING(int, read_timer_slack, ())
{
    return prctl(PR_GET_TIMERSLACK, 0);
}

Test(affinity, a_job_has_the_timer_slack_of_the_runtimes_creator)
{
    int slack = 0;

    cr_assert_eq(prctl(PR_SET_TIMERSLACK, 70000UL), 0);
    RUN(weft_offload(read_timer_slack(), &slack), .workers = 1);
    cr_assert_eq(slack, 70000);
}
