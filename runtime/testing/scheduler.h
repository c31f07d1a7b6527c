/* The seeded scheduler. It takes every task that can run out of the workers' queues, and polls them
 * in an order that it draws from a seed. One scheduler may serve several runtimes. */
#pragma once

#include "runtime/testing/test.h"

/* Time must pass even if some task is always runnable. After this many polls in a row, the clock
 * moves by about the time that they would really take. */
#define WEFT__BUSY_POLLS 100000

struct weft__seeded_scheduler {
    struct weft__random random;
    struct weft__task **runnable;
    size_t count, capacity;
};

/* Returns 0 or -ENOMEM. */
int weft__seeded_init(struct weft__seeded_scheduler *scheduler, uint64_t seed);
void weft__seeded_destroy(struct weft__seeded_scheduler *scheduler);

/* Takes a runtime's queued tasks, and stops its workers that have finished retiring. It returns
 * false if it lacked memory, and has left some tasks for a later call. */
bool weft__seeded_collect(struct weft__seeded_scheduler *scheduler,
                          struct weft__registry *registry);

/* Drops the tasks of a runtime that will never run again. */
void weft__seeded_forget(struct weft__seeded_scheduler *scheduler,
                         const struct weft__shared *shared);

/* Takes one of the runnable tasks, of which there must be some. */
static inline struct weft__task *weft__seeded_draw(struct weft__seeded_scheduler *scheduler)
{
    unsigned drawn = weft__random_below(&scheduler->random, (unsigned)scheduler->count);
    struct weft__task *task = scheduler->runnable[drawn];

    scheduler->runnable[drawn] = scheduler->runnable[--scheduler->count];
    return task;
}

/* Chooses the worker for a task's poll. A task that could be stolen sometimes changes its
 * worker. */
struct weft__worker *weft__seeded_place(struct weft__seeded_scheduler *scheduler,
                                        const struct weft__test *test, struct weft__task *task);

/* Polls the task on that worker, and then gives the thread its context back. */
void weft__seeded_poll(struct weft__worker *worker, struct weft__task *task);
