/* A whole runtime. */
#pragma once

#include "blocking/pool.h"
#include "executor/loop.h"
#include "io/core/backend.h"
#include "runtime/testing/test.h"

struct weft_runtime {
    struct weft__registry registry; /* first, with `shared` first in it */
    struct weft__blocking_pool blocking;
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

/* Gives `status`. If that is an error, weft_runtime_create_error will give `why`. */
int weft__runtime_explain(int status, const char *why);

/* For an `on_caller_thread` runtime: takes its worker, or gives -EBUSY; and gives it back. */
int weft__runtime_enter(weft_runtime *runtime, struct weft__context **previous);
void weft__runtime_exit(weft_runtime *runtime, struct weft__context *previous);
