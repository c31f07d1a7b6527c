/* Which CPUs the pool's threads may use. */
#include "support/harness.h"

#include <sched.h>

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
