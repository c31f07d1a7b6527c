/* A system that refuses to bind threads or memory, as a container's filter does. */
#include "numa/workers.h"
#include "support/process.h"
#include "support/tasks.h"

#include <sys/syscall.h>

Test(refusal, of_affinity_is_survived_and_counted)
{
    atomic_int ran = 0;

    forbid(SYS_sched_setaffinity, EPERM);

    weft_runtime *runtime = START_RUNTIME(.workers = 2, .bind_to_cpus = WEFT_SWITCH_ON);
    for (int worker = 0; worker < 2; worker++) {
        weft_worker_metrics metrics = metrics_of(runtime, worker);

        cr_assert_eq(metrics.refused_cpu_bindings, 1);
        cr_assert_eq(metrics.cpu, -1);
        cr_assert_eq(metrics.node, -1);
        RUN_ON(runtime, worker, count_once(&ran));
    }
    cr_assert_eq(ran, 2);
    stop_runtime(runtime);
}

Test(refusal, of_mbind_is_survived_and_counted, .disabled = !WEFT_HAVE_NUMA)
{
    weft_buffer *buffer;

    forbid(SYS_mbind, EPERM);

    weft_runtime *runtime = START_UNCOUNTED(.workers = 1);
    pretend_node(runtime, 0, 0);

    uint64_t before = metrics_of(runtime, 0).refused_memory_bindings;
    RUN_ON(runtime, 0, acquire_buffer(&buffer));
    cr_assert_gt(metrics_of(runtime, 0).refused_memory_bindings, before);
    weft_buffer_release(&buffer);
    stop_runtime(runtime);
}

/* A sanitizer cannot start a thread without asking for its affinity. */
Test(refusal, of_every_numa_question_still_gives_a_runtime, .disabled = UNDER_SANITIZER)
{
    atomic_int ran = 0;

    forbid(SYS_sched_getaffinity, EPERM);
    forbid(SYS_get_mempolicy, EPERM);
    RUN(count_once(&ran), .bind_to_cpus = WEFT_SWITCH_ON);
    cr_assert_eq(ran, 1);
}
