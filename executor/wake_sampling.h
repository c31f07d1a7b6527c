/* Sampling wake-ups to measure scheduling delay, and recording all of them during a trace.
 *
 * 1. Each wake-up on a worker counts down `wakes_until_sample`, which is all that most of them
 *    cost.
 * 2. When that runs out, the waker notes the time in a probe, and sets the task's INTERRUPTED bit.
 * 3. The bit sends the task's next poll down the slow path that cancellation needs anyway, where it
 *    does no harm. That path calls weft__schedule_interrupted, which records the delay. So other
 *    polls pay nothing. */
#pragma once

#include "executor/registry.h"

#define WEFT__WAKES_PER_SAMPLE 512

/* A worker whose countdown has run out calls this before it queues a woken task. */
void weft__sample_wake(struct weft__worker *own, struct weft__task *task);

/* Any thread calls this before it delivers a task to `to`. `own` is the caller's worker, or
 * NULL. */
void weft__sample_delivery(struct weft__worker *own, struct weft__worker *to,
                           struct weft__task *task);
