/* The workloads that use the blocking pool. */
#include "workload.h"

#include <unistd.h>

enum {
    BATCH = 64,
    NAP_US = 200
};

enum job {
    EMPTY,
    COMPUTING,
    SLEEPING
};

WEFT_BLOCKING(uint64_t, batch_job, ((enum job, job), (uint64_t, number)))
{
    if (job == SLEEPING)
        must(usleep(NAP_US));
    return job == COMPUTING ? work(number, 10) : number;
}

WEFT_ASYNC(uint64_t, offload_in_batches, ((struct run *, run), (enum job, job)),
           (number_task tasks[BATCH]; uint64_t next, size, part, sum;))
{
    WEFT_BEGIN;
    for (self->sum = self->next = 0; self->next < self->run->count;) {
        for (self->size = 0; self->size < BATCH && self->next < self->run->count; self->size++)
            must(weft_spawn_blocking(self->run->runtime, batch_job(self->job, self->next++),
                                     &self->tasks[self->size]));
        WEFT_AWAIT(self->part, add_results(self->tasks, self->size));
        self->sum += self->part;
    }
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_blocking, offload_in_batches(run, COMPUTING))
WORKLOAD(run_blocking_empty, offload_in_batches(run, EMPTY))
WORKLOAD(run_offload_sleep, offload_in_batches(run, SLEEPING))

WEFT_BLOCKING(uint64_t, lone_job, ((uint64_t, number), (uint64_t, units)))
{
    return number + work(number, units);
}

WEFT_ASYNC(uint64_t, offload_in_turn, ((uint64_t, units), (uint64_t, count)),
           (uint64_t number, value, sum;))
{
    WEFT_BEGIN;
    for (self->sum = self->number = 0; self->number < self->count; self->number++) {
        self->sum += work(self->number, self->units);
        MUST_AWAIT(weft_offload(lone_job(self->number, self->units), &self->value));
        self->sum += self->value;
    }
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_offload, offload_in_turn(0, run->count))
WORKLOAD(run_offload_60us, offload_in_turn(60, run->count))
