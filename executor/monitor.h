/* The thread that rescues stuck workers, and resizes the runtime.
 *
 * It sleeps until an alarm fires. Busy workers push the alarm back before it can, but never far
 * past the start of a batch that is still running. That costs the whole runtime about one system
 * call in 1.5 stall thresholds. So no thread wakes to keep watch, and an idle runtime wakes none at
 * all. */
#pragma once

#include "executor/registry.h"

/* Returns 0 or a negative errno. No worker has started yet. */
int weft__monitor_start(struct weft__registry *registry);

/* Ends the thread, once `stopping` is set; then, once the workers have ended, frees the rest. */
void weft__monitor_stop(struct weft__registry *registry);
void weft__monitor_destroy(struct weft__registry *registry);

void weft__monitor_push_alarm(struct weft__registry *registry, int64_t now);
void weft__monitor_start_sampling(struct weft__registry *registry);

/* The worker, before each batch. */
static inline void weft__monitor_expect_batch(struct weft__worker *worker, int64_t now,
                                              size_t backlog)
{
    struct weft__registry *registry = worker->registry;

    if (weft__load(&registry->alarm_time, RELAXED) - now <= registry->options.stall_threshold)
        weft__monitor_push_alarm(registry, now);
    if (weft__unlikely(registry->options.min_workers > 0) && backlog > 1 &&
        !weft__load(&registry->is_sampling, RELAXED))
        weft__monitor_start_sampling(registry);
}
