/* The steps that several workloads share. */
#include "workload.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS_IN_A_UNIT = 800
};

void *must_allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);

    must(memory ? 0 : -ENOMEM);
    return memory;
}

void report(struct run *run, const char *key, long long value)
{
    size_t used = strlen(run->figures);

    (void)snprintf(run->figures + used, sizeof run->figures - used, " %s=%lld", key, value);
}

long long memory_in_use(const char *field)
{
    FILE *file = fopen("/proc/self/status", "re");
    size_t length = strlen(field);
    long long kib = -ENOENT;
    char line[256];

    must(file ? 0 : -EIO);
    while (kib < 0 && fgets(line, sizeof line, file))
        if (strncmp(line, field, length) == 0 && line[length] == ':')
            kib = strtoll(line + length + 1, NULL, 10);
    (void)fclose(file);
    must(kib);
    return kib * 1024;
}

__attribute__((noinline)) uint64_t work(uint64_t seed, uint64_t units)
{
    for (uint64_t step = 0; step < units * STEPS_IN_A_UNIT; step++) {
        seed = seed * 6364136223846793005U + 1;
        /* Without this the compiler may fold several steps into one. */
        __asm__ volatile("" : "+r"(seed));
    }
    return seed >> 40;
}

WEFT_ASYNC_DEFINE(uint64_t, compute, ((uint64_t, seed), (uint64_t, units)), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(work(self->seed, self->units));
}

WEFT_ASYNC_DEFINE(uint64_t, add_results, ((number_task *, tasks), (uint64_t, count)),
                  (uint64_t i, value, sum;))
{
    WEFT_BEGIN;
    for (self->sum = self->i = 0; self->i < self->count; self->i++) {
        MUST_AWAIT(weft_join(&self->tasks[self->i], &self->value));
        self->sum += self->value;
    }
    WEFT_RETURN(self->sum);
}

WEFT_ASYNC_DEFINE(void, produce,
                  ((sender, out), (uint64_t, next), (uint64_t, step), (uint64_t, end)), ())
{
    WEFT_BEGIN;
    for (; self->next < self->end; self->next += self->step)
        MUST_AWAIT(weft_channel_send(self->out, self->next));
    WEFT_RETURN();
}

WEFT_ASYNC_DEFINE(uint64_t, add_received, ((receiver, in), (uint64_t, count)),
                  (uint64_t turn, value, sum;))
{
    WEFT_BEGIN;
    for (self->sum = self->turn = 0; self->turn < self->count; self->turn++) {
        MUST_AWAIT(weft_channel_recv(self->in, &self->value));
        self->sum += self->value;
    }
    WEFT_RETURN(self->sum);
}
