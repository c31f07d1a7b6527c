/* How workers control the monitor, the thread that rescues stuck ones and resizes the runtime.
 *
 * It sleeps until an alarm fires. Busy workers push the alarm back before it can, but never far
 * past the start of a batch that is still running. That costs the whole runtime about one system
 * call in each stall threshold. So no thread wakes to keep watch, and an idle runtime wakes none at
 * all. */
#pragma once

#include "base/alarm.h"
#include "executor/registry.h"

struct weft__monitor {
    struct weft__alarm *alarm;
    struct weft__lock pushing; /* keeps `alarm` and the registry's `alarm_time` in step */
};

void weft__monitor_push_alarm(struct weft__registry *registry, int64_t now);
void weft__monitor_start_sampling(struct weft__registry *registry);

/* A driver's work takes up to a millisecond, and the kernel often preempts it for the peer that it
 * has just sent to. It runs longer only if, say, a send's memory must first come from a disk. */
#define WEFT__IO_ALLOWANCE WEFT_MS(5)

/* Any thread. Gives the instant from which the worker's stall is counted, or 0 if it is neither in
 * a batch nor in its driver. */
static inline int64_t weft__monitor_busy_since(const struct weft__worker *worker)
{
    int64_t batch = weft__load(&worker->batch_began, RELAXED);
    int64_t io = weft__load(&worker->io_began, RELAXED);

    return batch != 0 || io == 0 ? batch : weft__later(io, WEFT__IO_ALLOWANCE);
}

/* A worker, before anything that may hold it. */
static inline void weft__monitor_expect_work(struct weft__registry *registry, int64_t now)
{
    if (weft__load(&registry->alarm_time, RELAXED) - now <=
        weft__policy_alarm_margin(registry->options.stall_threshold))
        weft__monitor_push_alarm(registry, now);
}

/* The worker, before each batch. */
static inline void weft__monitor_expect_batch(struct weft__worker *worker, int64_t now,
                                              size_t backlog)
{
    struct weft__registry *registry = worker->registry;

    weft__monitor_expect_work(registry, now);
    if (weft__unlikely(registry->options.min_workers > 0) && backlog > 1 &&
        !weft__load(&registry->is_sampling, RELAXED))
        weft__monitor_start_sampling(registry);
}
