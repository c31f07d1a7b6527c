/* Stands in for the executor above the real drivers, so that a model spends its steps on I/O.
 *
 * A worker polls its tasks, flushes, waits and polls its driver, in the real loop's order. A
 * wake-up interrupts only a worker that is parked, so it hides no doorbell that the driver forgets.
 * A model has three parts:
 *
 * 1. model_workers_create, then the set-up, in which the model's own thread plays each worker.
 * 2. model_workers_start, then the model's thread plays a peer, the monitor or an outside thread.
 * 3. model_workers_settle, the assertions, and model_workers_destroy.
 *
 * Only the second part is explored. */
#pragma once

#include "checker/model.h"
#include "io/core/driver.h"
#include "stand_in/kernel.h"

#include <weft/weft.h>

enum model_driver {
    MODEL_EPOLL,
    MODEL_RING,      /* which batches all that it can, as it does on a busy worker */
    MODEL_TINY_RING, /* the same, with room for one completion */
    MODEL_EITHER,    /* tries the first two */
};

/* The first call of each execution, after any model_choose of the set-up. */
void model_workers_create(enum model_driver driver, unsigned count);

struct weft__io_driver *model_worker_driver(unsigned worker);

/* Makes a task, and queues it on a worker. With `is_kept`, the caller gets a reference to it. */
struct weft__task *model_worker_spawn(unsigned worker, const weft__call *call, bool is_kept);

/* While a task is suspended. Makes its next poll happen on another worker, as a theft would. */
void model_worker_steal(unsigned thief, struct weft__task *task);

/* For the set-up. Polls a worker's tasks, but leaves what they submit for later. */
void model_worker_poll_tasks(unsigned worker);

/* For the set-up. Runs a worker until it would wait. */
void model_worker_run(unsigned worker);

/* For the set-up. Makes the worker's thread hand over and end, and the other take its tasks. */
void model_worker_retire(unsigned worker);

/* Gives each worker a thread, and turns exploring on. Any thread may run first. */
void model_workers_start(void);

/* Does what the monitor does for a worker that is stuck, which may in fact be running. */
void model_worker_rescue(unsigned worker);

/* Lets the other threads run until all sleep, and turns exploring off. */
void model_workers_settle(void);

/* Both, in far fewer schedules, for a model whose own thread does nothing in between. */
void model_workers_start_and_settle(void);

/* Ends the runtime as weft_runtime_destroy does, and checks that no task or descriptor is left. */
void model_workers_destroy(void);
