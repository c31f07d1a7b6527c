/* A whole runtime. */
#pragma once

#include "blocking/pool.h"
#include "executor/loop.h"
#include "io/backend.h"

struct weft_runtime {
    struct weft__registry registry; /* first, and its host first in it */
    struct weft__blocking_pool blocking;
    struct weft__backend *backend;
    char thread_name[WEFT__THREAD_PREFIX_MAX + 1];
};

/* For an `on_caller_thread` runtime: takes its worker, or gives -EBUSY; and gives it back. */
int weft__runtime_enter(weft_runtime *runtime, struct weft__context **previous);
void weft__runtime_exit(weft_runtime *runtime, struct weft__context *previous);
