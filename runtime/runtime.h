/* A whole runtime. */
#pragma once

#include "blocking/pool.h"
#include "executor/loop.h"
#include "io/core/backend.h"

struct weft_runtime {
    struct weft__registry registry; /* first, and its host first in it */
    struct weft__blocking_pool blocking;
    struct weft__backend *backend;
    struct weft__test_loop *test; /* NULL unless it is a test runtime */
    char thread_name[WEFT__THREAD_PREFIX_MAX + 1];
};

/* As weft_runtime_create. It takes over `test`, which may be NULL, even if it fails. */
int weft__runtime_build(weft_runtime **runtime, const weft_runtime_options *options,
                        size_t options_size, struct weft__test_loop *test);

/* Gives `status`. If that is an error, weft_runtime_create_error will give `why`. */
int weft__runtime_explain(int status, const char *why);

/* For an `on_caller_thread` runtime: takes its worker, or gives -EBUSY; and gives it back. */
int weft__runtime_enter(weft_runtime *runtime, struct weft__context **previous);
void weft__runtime_exit(weft_runtime *runtime, struct weft__context *previous);
