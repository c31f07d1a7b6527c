/* A whole runtime: the executor, the blocking pools and the I/O backend. This folder puts them
 * together and takes them apart.
 *
 * A runtime is of one of three kinds:
 *
 * - Threaded: each worker has a thread of its own.
 * - `on_caller_thread`: it has one worker and no thread for it. A thread enters that worker for the
 *   length of a weft_block_on, a weft_runtime_step or a shutdown, and only one thread may at a
 *   time.
 * - Test: it runs on the caller's thread too, but with virtual workers and time (testing/test.h).
 *
 * Its life has these steps:
 *
 * 1. weft__runtime_build reads the topology, resolves the options, makes the worker slots, chooses
 *    the I/O driver, and starts the monitor and the workers.
 * 2. It is OPEN, and accepts tasks from any thread.
 * 3. A shutdown makes it DRAINING or CANCELLING, and waits for the last task (shutdown.c).
 * 4. weft__runtime_dismantle ends its threads and frees it. A build that fails ends here too, so
 *    this step copes with a runtime that is half built. */
#pragma once

#include "blocking/pool.h"
#include "executor/loop.h"
#include "io/core/backend.h"
#include "runtime/testing/test.h"

struct weft_runtime {
    struct weft__registry registry; /* first, with `shared` first in it */
    struct weft__blocking_pools blocking;
    struct weft__backend *backend;
    struct weft__test *test; /* NULL unless it is a test runtime */
    char thread_name[WEFT__THREAD_PREFIX_MAX + 1];
};

#define WEFT__NO_RUNTIME_IN_SIMULATION "a simulated host has one runtime, and cannot create another"

/* As weft_runtime_create. `test` may be NULL, and is destroyed even if this fails. */
int weft__runtime_build(weft_runtime **runtime, const weft_runtime_options *options,
                        size_t options_size, struct weft__test *test);

/* Takes apart a runtime that has no task left. */
void weft__runtime_dismantle(weft_runtime *runtime);

/* Returns `status`. If that is an error, weft_runtime_create_error will return `why`. */
int weft__runtime_explain(int status, const char *why);

/* For an `on_caller_thread` runtime. The first makes the calling thread its worker, or returns
 * -EBUSY if another thread is. The second undoes that. */
int weft__runtime_enter(weft_runtime *runtime, struct weft__context **previous);
void weft__runtime_exit(weft_runtime *runtime, struct weft__context *previous);
