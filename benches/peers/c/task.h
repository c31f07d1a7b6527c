/* The task protocol for the C and C++ peers: arguments, the clock and the result line. */
#pragma once

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    TASK_BATCH = 1000,
    TASK_DEPTH = 64,
    TASK_BLOCK_SIZE = 4096,
    TASK_FILE_BLOCKS = 16384
};

struct task {
    const char *workload;
    int workers;
    uint64_t count;
    const char *file;
};

static inline struct task task_parse(int argc, char **argv)
{
    if (argc < 4 || atoi(argv[2]) < 1)
        errx(2, "expected WORKLOAD WORKERS COUNT [FILE]");
    struct task task = {argv[1], atoi(argv[2]), strtoull(argv[3], NULL, 10), argv[4]};
    return task;
}

static inline uint64_t task_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

struct task_clocks {
    uint64_t cpu_ns, ns;
};

static inline struct task_clocks task_start(void)
{
    struct task_clocks start;
    start.cpu_ns = task_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    start.ns = task_clock_ns(CLOCK_MONOTONIC);
    return start;
}

/* Computes for about `units` microseconds. Every contestant takes the same steps. */
static inline uint64_t task_work(uint64_t seed, uint64_t units)
{
    for (uint64_t step = 0; step < units * 800; step++) {
        seed = seed * 6364136223846793005U + 1;
        /* Without this the compiler may fold several steps into one. */
        __asm__ volatile("" : "+r"(seed));
    }
    return seed >> 40;
}

/* Where read number `index` of the file-read workload falls. */
static inline uint64_t task_read_offset(uint64_t index)
{
    return (index * 2654435761 >> 8) % TASK_FILE_BLOCKS * TASK_BLOCK_SIZE;
}

static inline void task_report(uint64_t answer, struct task_clocks start)
{
    uint64_t ns = task_clock_ns(CLOCK_MONOTONIC) - start.ns;
    uint64_t cpu_ns = task_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start.cpu_ns;
    printf("answer=%" PRIu64 " ns=%" PRIu64 " cpu_ns=%" PRIu64 "\n", answer, ns, cpu_ns);
}
