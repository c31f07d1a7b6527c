/* The test runtime's stand-in for a worker's loop. Only the thread that has entered its one worker
 * may touch it. */
#pragma once

#include "executor/loop.h"

#include <weft/testing.h>

#define WEFT__FIRST_INSTANT WEFT_SECONDS(1) /* 0 often stands for no instant at all */

struct weft__test_loop {
    weft_test_options options; /* none is left at its default */
    struct weft__worker *worker;
    struct weft__task **runnable; /* taken from the worker's queues, to be drawn from */
    size_t count, capacity;
    unsigned busy_polls;   /* since the clock last moved */
    uint64_t overdue_jobs; /* those that tasks no longer wait for */
    char *report;          /* of the last deadlock, or NULL */
};

/* Gives NULL without memory, and destroying NULL does nothing. */
struct weft__test_loop *weft__test_loop_create(const weft_test_options *options);
void weft__test_loop_destroy(struct weft__test_loop *loop);

/* The first gives a registry the virtual clock before its slots are made. The second then takes
 * over its one worker, and seeds it. */
void weft__test_set_clock(struct weft__registry *registry);
void weft__test_set_worker(struct weft__test_loop *loop, struct weft__worker *worker);

/* Returns 0, -EDEADLK, or -ETIMEDOUT at the goal's deadline, which is in virtual time here. */
int weft__test_loop_run(struct weft__test_loop *loop, struct weft__goal *goal);
