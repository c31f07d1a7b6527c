/* The thread that rescues stuck workers, and resizes the runtime.
 *
 * It sleeps until a worker's alarm fires. A busy worker pushes its alarm back before it can, at one
 * system call in each stall threshold or so. So no thread wakes to keep watch, and an idle runtime
 * wakes none at all. */
#pragma once

#include "executor/registry.h"

/* Returns 0 or a negative errno. No worker has started yet. */
int weft__monitor_start(struct weft__registry *registry);

/* Ends the thread, once `stopping` is set; then, once the workers have ended, frees the rest. */
void weft__monitor_stop(struct weft__registry *registry);
void weft__monitor_destroy(struct weft__registry *registry);

/* Gives a worker its alarm. Returns 0 or a negative errno. */
int weft__monitor_watch(struct weft__worker *worker);

void weft__monitor_push_alarm(struct weft__worker *worker, int64_t now);
void weft__monitor_start_sampling(struct weft__registry *registry);

/* The worker, before each batch. */
static inline void weft__monitor_expect_batch(struct weft__worker *worker, int64_t now,
                                              size_t backlog)
{
    struct weft__registry *registry = worker->registry;

    if (weft__load(&worker->alarm_time, RELAXED) - now <= registry->options.stall_threshold &&
        worker->alarm >= 0)
        weft__monitor_push_alarm(worker, now);
    if (weft__unlikely(registry->options.min_workers > 0) && backlog > 1 &&
        !weft__load(&registry->is_sampling, RELAXED))
        weft__monitor_start_sampling(registry);
}
