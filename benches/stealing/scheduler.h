/* Runs one load on one machine, with the shipped policy making every choice. */
#pragma once

#include "machine.h"
#include "workload.h"

enum stealing {
    STEAL_FLAT, /* The same policy, told that all workers are equally near. */
    STEAL_HIERARCHICAL,
};

struct outcome {
    uint64_t makespan_ns;
    uint64_t cross_steals, cross_tasks; /* Batches taken from another node, and tasks in them. */
    uint64_t tasks, wait_ns;            /* Tasks run, and their total time in queues. */
};

struct outcome play(const struct machine *machine, const struct workload *load,
                    enum stealing stealing, uint64_t seed);
