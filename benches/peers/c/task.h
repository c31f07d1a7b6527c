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

static inline uint64_t task_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Where read number `index` of the file-read workload falls. */
static inline uint64_t task_read_offset(uint64_t index)
{
    return (index * 2654435761 >> 8) % TASK_FILE_BLOCKS * TASK_BLOCK_SIZE;
}

static inline void task_report(uint64_t answer, uint64_t start_ns)
{
    printf("answer=%" PRIu64 " ns=%" PRIu64 "\n", answer, task_now_ns() - start_ns);
}
