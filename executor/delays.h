/* Where samples of scheduling delay are kept. wake_sampling.h says how they are taken. */
#pragma once

#include "base/counter.h"
#include "task/task.h"

#include <weft/metrics.h>

#define WEFT__DELAY_PROBES 256

/* A sample that has begun at a wake-up and will end at the task's next poll. Whoever owns the task
 * owns the probe. */
struct weft__delay_probe {
    WEFT__ATOMIC(struct weft__task *) task;
    int64_t since;
};

/* A worker's samples. Only its thread writes them. */
struct weft__delays {
    struct weft__counter buckets[WEFT_HISTOGRAM_BUCKETS], sum;
};
