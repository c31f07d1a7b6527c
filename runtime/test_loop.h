/* The test runtime's stand-in for a worker's loop. Only the thread that has entered its one worker
 * may touch it. */
#pragma once

#include "executor/loop.h"

#include <weft/testing.h>

struct weft__test_loop {
    weft_test_options options; /* none is left at its default */
    struct weft__worker *worker;
    struct weft__task **runnable; /* taken from the worker's queues, to be drawn from */
    size_t count, capacity;
    unsigned busy_polls;   /* since the clock last moved */
    uint64_t overdue_jobs; /* those that tasks no longer wait for */
    char *report;          /* of the last deadlock, or NULL */
};

/* Returns 0, -EDEADLK, or -ETIMEDOUT at the goal's deadline, which is in virtual time here. */
int weft__test_loop_run(struct weft__test_loop *loop, struct weft__goal *goal);
