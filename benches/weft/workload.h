/* What the task workloads share. benches/README.md defines each of them. */
#pragma once

#include <err.h>
#include <string.h>
#include <weft/weft.h>

struct run {
    weft_runtime *runtime;
    uint64_t count;
    const char *file;
    long long bytes; /* for a workload that measures memory */
};

/* Each runs to its end from a plain thread, and gives its answer. */
uint64_t run_spawn(struct run *run);
uint64_t run_spawn_outside(struct run *run);
uint64_t run_spawn_to(struct run *run);
uint64_t run_blocking(struct run *run);
uint64_t run_live(struct run *run);
uint64_t run_fib(struct run *run);
uint64_t run_skynet(struct run *run);
uint64_t run_yield(struct run *run);
uint64_t run_timeout(struct run *run);
uint64_t run_timers(struct run *run);
uint64_t run_sleep(struct run *run);
uint64_t run_ping_pong(struct run *run);
uint64_t run_mpsc(struct run *run);
uint64_t run_mutex(struct run *run);
uint64_t run_file_read(struct run *run);

/* Ends the program if `status` is an error. */
static inline void must(long long status)
{
    if (status < 0)
        errx(1, "%s", strerror((int)-status));
}

void *must_allocate(size_t count, size_t size);

#define MUST_AWAIT(call)               \
    do {                               \
        long long must_status;         \
        WEFT_AWAIT(must_status, call); \
        must(must_status);             \
    } while (0)

/* Defines a workload that is one call, in terms of `run`. */
#define WORKLOAD(name, call)                              \
    uint64_t name(struct run *run)                        \
    {                                                     \
        uint64_t answer = 0;                              \
        must(weft_block_on(run->runtime, call, &answer)); \
        return answer;                                    \
    }

typedef WEFT_HANDLE(uint64_t) number_task;

/* Joins the tasks in order, and adds their results. */
WEFT_ASYNC_DECLARE(uint64_t, add_results, ((number_task *, tasks), (uint64_t, count)));
