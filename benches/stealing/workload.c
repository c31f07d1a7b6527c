/* The table of loads, and their random durations. */
#include "workload.h"

#include "allocate.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

const struct workload workloads[WORKLOAD_COUNT] = {
    {"even", ARRIVE_FROM_OUTSIDE, 64, 50, 1, 10000, 80000},
    {"skewed", ARRIVE_SKEWED, 64, 50, 1, 10000, 80000},
    {"bursty", ARRIVE_FROM_OUTSIDE, 2, 25, 64, 10000, 200000},
    {"acceptor", ARRIVE_FROM_WORKER, 64, 50, 1, 10000, 80000},
};

/* In (0, 1]. */
static double uniform(struct weft__random *random)
{
    return (double)((weft__random_next(random) >> 11) + 1) * 0x1p-53;
}

static uint64_t exponential(unsigned mean, uint64_t seed, unsigned job, unsigned step,
                            unsigned task)
{
    struct weft__random random;

    weft__random_seed(&random, seed);
    weft__random_seed(&random, weft__random_next(&random) ^ ((uint64_t)job << 32 | step));
    weft__random_seed(&random, weft__random_next(&random) ^ task);
    return (uint64_t)(-log(uniform(&random)) * mean);
}

uint64_t workload_task_ns(const struct workload *load, uint64_t seed, unsigned job, unsigned step,
                          unsigned task)
{
    return exponential(load->task_ns, seed, job, step, task);
}

uint64_t workload_pause_ns(const struct workload *load, uint64_t seed, unsigned job, unsigned step)
{
    return exponential(load->pause_ns, seed, job, step, UINT_MAX);
}

void workload_skew(unsigned *homes, unsigned jobs, unsigned workers, struct weft__random *random)
{
    unsigned *by_rank = allocate(workers, sizeof *by_rank);
    double total = 0;

    for (unsigned worker = 0; worker < workers; worker++) {
        unsigned other = weft__random_below(random, worker + 1);

        by_rank[worker] = by_rank[other];
        by_rank[other] = worker;
        total += 1.0 / (worker + 1);
    }
    for (unsigned job = 0; job < jobs; job++) {
        double left = uniform(random) * total;
        unsigned rank = 0;

        while (rank + 1 < workers && (left -= 1.0 / (rank + 1)) > 0)
            rank++;
        homes[job] = by_rank[rank];
    }
    free(by_rank);
}
