/* The workloads that start tasks and jobs. */
#include "workload.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BATCH = 1000,
    BLOCKING_BATCH = 64
};
enum way {
    HERE,
    TO_SECOND_WORKER,
    BLOCKING
};

WEFT_ASYNC(uint64_t, identity, ((uint64_t, number)), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(self->number);
}

WEFT_BLOCKING(uint64_t, blocking_identity, ((uint64_t, number)))
{
    return number;
}

static int start(weft_runtime *runtime, enum way way, uint64_t number, number_task *task)
{
    if (way == HERE)
        return weft_spawn(identity(number), task);
    if (way == TO_SECOND_WORKER)
        return weft_spawn_to(runtime, 1, identity(number), task);
    return weft_spawn_blocking(runtime, blocking_identity(number), task);
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

WEFT_ASYNC(uint64_t, spawn_in_batches, ((struct run *, run), (enum way, way)),
           (number_task tasks[BATCH]; uint64_t first, size, part, sum;))
{
    WEFT_BEGIN;
    for (self->sum = self->first = 0; self->first < self->run->count; self->first += self->size) {
        self->size =
            smaller(self->way == BLOCKING ? BLOCKING_BATCH : BATCH, self->run->count - self->first);
        for (uint64_t i = 0; i < self->size; i++)
            must(start(self->run->runtime, self->way, self->first + i, &self->tasks[i]));
        WEFT_AWAIT(self->part, add_results(self->tasks, self->size));
        self->sum += self->part;
    }
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_spawn, spawn_in_batches(run, HERE))
WORKLOAD(run_blocking, spawn_in_batches(run, BLOCKING))

uint64_t run_spawn_to(struct run *run)
{
    number_task root;
    uint64_t answer = 0;

    must(weft_spawn_to(run->runtime, 0, spawn_in_batches(run, TO_SECOND_WORKER), &root));
    must(weft_join_wait(&root, &answer, WEFT_FOREVER));
    return answer;
}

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

static long long resident_bytes(void)
{
    FILE *file = fopen("/proc/self/statm", "re");
    char line[128], *resident;

    must(file && fgets(line, sizeof line, file) ? 0 : -EIO);
    (void)fclose(file);
    (void)strtoll(line, &resident, 10);
    return strtoll(resident, NULL, 10) * sysconf(_SC_PAGESIZE);
}

WEFT_ASYNC(uint64_t, populate, ((struct run *, run)), (long long before;))
{
    WEFT_BEGIN;
    self->before = resident_bytes();
    for (uint64_t i = 0; i < self->run->count; i++)
        must(weft_spawn(sleep_for_an_hour(), NULL));
    while (asleep < self->run->count)
        MUST_AWAIT(weft_sleep(WEFT_MS(1)));
    self->run->bytes = resident_bytes() - self->before;
    WEFT_RETURN(asleep);
}

WORKLOAD(run_live, populate(run))
