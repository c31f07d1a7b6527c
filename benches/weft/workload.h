/* What the task workloads share. benches/README.md defines each of them. */
#pragma once

#include <err.h>
#include <string.h>
#include <weft/weft.h>

struct run {
    weft_runtime *runtime;
    uint64_t count;
    const char *file;
    char figures[128]; /* what the workload has measured for itself, for the result line */
};

/* Runs to its end from a plain thread, and gives its answer. */
typedef uint64_t workload(struct run *run);

workload run_spawn, run_spawn_outside, run_spawn_to, run_live;
workload run_fib, run_skynet;
workload run_skynet_spawn, run_nqueens, run_lopsided;
workload run_yield, run_timeout, run_timers, run_sleep, run_ticks;
workload run_ping_pong, run_mpsc, run_select, run_broadcast;
workload run_mutex, run_mutex_fair, run_accounts, run_cache;
workload run_serial, run_pipeline, run_pipeline_light;
workload run_bursts, run_map_reduce, run_fan_in, run_stencil, run_crawl;
workload run_fanout, run_fanout_mixed, run_overlap, run_shards, run_shards_40us;
workload run_blocking, run_blocking_empty, run_offload, run_offload_60us, run_offload_sleep;
workload run_file_read;
workload run_background, run_background_remote, run_background_ungrouped;
workload run_shares, run_shares_pinned;

/* Ends the program if `status` is an error. */
static inline void must(long long status)
{
    if (status < 0)
        errx(1, "%s", strerror((int)-status));
}

void *must_allocate(size_t count, size_t size);

/* Adds `key=value` to the result line. */
void report(struct run *run, const char *key, long long value);

/* Gives a size from /proc/self/status, such as "VmRSS", in bytes. */
long long memory_in_use(const char *field);

/* Computes for about `units` microseconds. Every contestant takes the same steps. */
uint64_t work(uint64_t seed, uint64_t units);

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

/* Defines a workload that is one call, which is pinned to worker 0. */
#define PINNED_WORKLOAD(name, call)                         \
    uint64_t name(struct run *run)                          \
    {                                                       \
        number_task root;                                   \
        uint64_t answer = 0;                                \
        must(weft_spawn_to(run->runtime, 0, call, &root));  \
        must(weft_join_wait(&root, &answer, WEFT_FOREVER)); \
        return answer;                                      \
    }

/* Defines a workload that spawns `member(i, run->count)` for each i below `size`, and adds their
 * results. */
#define CROWD_WORKLOAD(name, size, member)                             \
    WEFT_ASYNC(uint64_t, member##_crowd, ((uint64_t, count)),          \
               (number_task tasks[size]; uint64_t sum;))               \
    {                                                                  \
        WEFT_BEGIN;                                                    \
        for (uint64_t i = 0; i < (size); i++)                          \
            must(weft_spawn(member(i, self->count), &self->tasks[i])); \
        WEFT_AWAIT(self->sum, add_results(self->tasks, size));         \
        WEFT_RETURN(self->sum);                                        \
    }                                                                  \
    WORKLOAD(name, member##_crowd(run->count))

typedef WEFT_HANDLE(uint64_t) number_task;
typedef WEFT_SENDER(uint64_t) sender;
typedef WEFT_RECEIVER(uint64_t) receiver;

/* Joins the tasks in order, and adds their results. */
WEFT_ASYNC_DECLARE(uint64_t, add_results, ((number_task *, tasks), (uint64_t, count)));

/* Gives work(seed, units), as a task. */
WEFT_ASYNC_DECLARE(uint64_t, compute, ((uint64_t, seed), (uint64_t, units)));

/* Sends next, next + step and so on, below `end`. */
WEFT_ASYNC_DECLARE(void, produce,
                   ((sender, out), (uint64_t, next), (uint64_t, step), (uint64_t, end)));

/* Receives `count` values, and adds them. */
WEFT_ASYNC_DECLARE(uint64_t, add_received, ((receiver, in), (uint64_t, count)));
