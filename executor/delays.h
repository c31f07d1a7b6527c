/* Where samples of scheduling delay are kept. wake_watch.h says how they are taken. */
#pragma once

#include "base/counter.h"
#include "task/task.h"

#include <weft/metrics.h>

#define WEFT__DELAY_PROBES 256

/* A sample in flight. It belongs to whoever owns its task. */
struct weft__delay_probe {
    WEFT__ATOMIC(struct weft__task *) task;
    int64_t since;
};

/* A worker's samples. Only its thread writes them. */
struct weft__delays {
    struct weft__counter buckets[WEFT_HISTOGRAM_BUCKETS], sum;
};
