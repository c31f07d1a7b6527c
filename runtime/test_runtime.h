/* What the runtime's entry points do differently for a test runtime. The caller has entered it. */
#pragma once

#include "runtime/runtime.h"

/* Runs until `goal` says that `root` has ended, and gives up its handle. As weft_block_on. */
int weft__test_block_on(weft_runtime *runtime, struct weft__goal *goal, struct weft__task *root,
                        void *result);

/* Runs until the goal, for at most `timeout`. Returns 0, -ETIMEDOUT or -EDEADLK. */
int weft__test_run(weft_runtime *runtime, struct weft__goal *goal, weft_time timeout);
