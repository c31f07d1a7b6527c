/* What the runtime's entry points do differently for a test runtime. The caller has entered it. */
#pragma once

#include "runtime/runtime.h"

/* Runs until `goal` says that `root` has ended, and gives up its handle. As weft_block_on. */
int weft__test_block_on(weft_runtime *runtime, struct weft__goal *goal, struct weft__task *root,
                        void *result);

/* Runs until the goal, for at most `timeout`. Fails as the `run` method does. */
int weft__test_run(weft_runtime *runtime, struct weft__goal *goal, weft_time timeout);

#define WEFT__BAD_SEED "WEFT_SEED must be a decimal number below 2^64"

/* Reads WEFT_SEED. Returns 1; 0 if it is not set, with `*seed` unchanged; or -EINVAL. */
int weft__seed_from_environment(uint64_t *seed);
