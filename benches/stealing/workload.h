/* The loads. A job repeats a step: it queues some tasks on the worker where it last ran, waits for
 * them, and pauses. So any delay in scheduling lengthens the makespan. */
#pragma once

#include "base/random.h"

enum arrival {
    ARRIVE_FROM_OUTSIDE, /* Placed by a thread that is not a worker. */
    ARRIVE_FROM_WORKER,  /* Placed by worker 0. */
    ARRIVE_SKEWED,       /* Not placed: the k-th busiest worker gets a share of 1/k. */
};

struct workload {
    const char *name;
    enum arrival arrival;
    unsigned jobs_per_8_workers, steps, tasks_per_step;
    unsigned task_ns, pause_ns; /* Means of exponential distributions. */
};

#define WORKLOAD_COUNT 4
extern const struct workload workloads[WORKLOAD_COUNT];

/* Durations depend on the seed and on which task it is, never on the schedule, so both policies
 * are given exactly the same work. */
uint64_t workload_task_ns(const struct workload *load, uint64_t seed, unsigned job, unsigned step,
                          unsigned task);
uint64_t workload_pause_ns(const struct workload *load, uint64_t seed, unsigned job, unsigned step);

/* Picks a worker for each job of ARRIVE_SKEWED. The busy workers are scattered over the machine. */
void workload_skew(unsigned *homes, unsigned jobs, unsigned workers, struct weft__random *random);
