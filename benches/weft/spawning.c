/* The workloads that start tasks that do nothing. */
#include "workload.h"

#include <stdatomic.h>

enum {
    BATCH = 1000
};

WEFT_ASYNC(uint64_t, identity, ((uint64_t, number)), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(self->number);
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

WEFT_ASYNC(uint64_t, spawn_in_batches, ((struct run *, run), (bool, is_remote)),
           (number_task tasks[BATCH]; uint64_t first, size, part, sum;))
{
    WEFT_BEGIN;
    for (self->sum = self->first = 0; self->first < self->run->count; self->first += self->size) {
        self->size = smaller(BATCH, self->run->count - self->first);
        if (self->is_remote)
            for (uint64_t i = 0; i < self->size; i++)
                must(weft_spawn_to(self->run->runtime, 1, identity(self->first + i),
                                   &self->tasks[i]));
        else
            for (uint64_t i = 0; i < self->size; i++)
                must(weft_spawn(identity(self->first + i), &self->tasks[i]));
        WEFT_AWAIT(self->part, add_results(self->tasks, self->size));
        self->sum += self->part;
    }
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_spawn, spawn_in_batches(run, false))
PINNED_WORKLOAD(run_spawn_to, spawn_in_batches(run, true))

uint64_t run_spawn_outside(struct run *run)
{
    number_task tasks[BATCH];
    uint64_t sum = 0, value = 0;

    for (uint64_t first = 0; first < run->count; first += BATCH) {
        uint64_t size = smaller(BATCH, run->count - first);

        for (uint64_t i = 0; i < size; i++)
            must(weft_runtime_spawn(run->runtime, identity(first + i), &tasks[i]));
        for (uint64_t i = 0; i < size; i++) {
            must(weft_join_wait(&tasks[i], &value, WEFT_FOREVER));
            sum += value;
        }
    }
    return sum;
}

static atomic_uint_fast64_t asleep;

WEFT_ASYNC(void, sleep_for_an_hour, (), ())
{
    WEFT_BEGIN;
    atomic_fetch_add_explicit(&asleep, 1, memory_order_relaxed);
    WEFT_AWAIT(weft_sleep(WEFT_SECONDS(3600)));
    WEFT_RETURN();
}

WEFT_ASYNC(uint64_t, populate, ((struct run *, run)), (long long before;))
{
    WEFT_BEGIN;
    self->before = memory_in_use("VmRSS");
    for (uint64_t i = 0; i < self->run->count; i++)
        must(weft_spawn(sleep_for_an_hour(), NULL));
    while (asleep < self->run->count)
        MUST_AWAIT(weft_sleep(WEFT_MS(1)));
    report(self->run, "bytes", memory_in_use("VmRSS") - self->before);
    WEFT_RETURN(asleep);
}

WORKLOAD(run_live, populate(run))
