/* Acting on one chosen worker. */
#pragma once

#include "support/harness.h"

weft_worker_metrics metrics_of(const weft_runtime *runtime, int worker);

/* Unlike start_runtime, leaves memory to the library, which binds only its own to nodes. */
#define START_UNCOUNTED(...) start_uncounted((weft_runtime_options){__VA_ARGS__})
weft_runtime *start_uncounted(weft_runtime_options options);

/* From now on the worker asks for its memory on `node`, which need not exist. */
void pretend_node(weft_runtime *runtime, int worker, int node);

/* Runs a call with no result on a worker, and waits for it. */
#define RUN_ON(runtime, worker, call)                               \
    do {                                                            \
        WEFT_HANDLE(void) run_on;                                   \
        CHECK_EQ(weft_spawn_to(runtime, worker, call, &run_on), 0); \
        CHECK_EQ(weft_join_wait(&run_on, NULL, PATIENCE), 0);       \
    } while (0)

WEFT_ASYNC_DECLARE(void, acquire_buffer, ((weft_buffer **, buffer)));
WEFT_ASYNC_DECLARE(void, release_buffer, ((weft_buffer **, buffer)));
