/* weft's contestant in the task workloads. */
#include "workload.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    uint64_t (*run)(struct run *run);
} workloads[] = {
    {"spawn", run_spawn},         {"spawn-outside", run_spawn_outside},
    {"spawn-to", run_spawn_to},   {"blocking", run_blocking},
    {"live", run_live},           {"fib", run_fib},
    {"skynet", run_skynet},       {"yield", run_yield},
    {"timeout", run_timeout},     {"timers", run_timers},
    {"sleep", run_sleep},         {"ping-pong", run_ping_pong},
    {"mpsc", run_mpsc},           {"mutex", run_mutex},
    {"file-read", run_file_read},
};

void *must_allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);

    must(memory ? 0 : -ENOMEM);
    return memory;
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

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "usage: weft_tasks WORKLOAD WORKERS COUNT [FILE]");
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        if (strcmp(argv[1], workloads[i].name) != 0)
            continue;

        struct run run = {.count = strtoull(argv[3], NULL, 10), .file = argv[4]};
        must(weft_runtime_create(&run.runtime, &(weft_runtime_options){.workers = (unsigned)strtoul(
                                                                           argv[2], NULL, 10)}));

        weft_time began = weft_now();
        uint64_t answer = workloads[i].run(&run);

        printf("answer=%" PRIu64 " ns=%" PRId64 " bytes=%lld\n", answer, weft_now() - began,
               run.bytes);
        return 0;
    }
    errx(2, "no workload '%s'", argv[1]);
}
