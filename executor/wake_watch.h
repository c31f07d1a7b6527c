/* Watching a few wake-ups to measure scheduling delay, and all of them during a trace.
 *
 * An unwatched wake-up costs a countdown, and a poll costs nothing: a sampled task is marked as
 * interrupted, which is harmless, so that its next poll takes a slow path that exists anyway. */
#pragma once

#include "executor/registry.h"

#define WEFT__WAKES_PER_SAMPLE 512

/* A worker whose countdown has run out, before it queues a woken task. */
void weft__watch_wake(struct weft__worker *own, struct weft__task *task);

/* Any thread, before it hands an owned task to `to`. `own` is its worker, or NULL. */
void weft__watch_delivery(struct weft__worker *own, struct weft__worker *to,
                          struct weft__task *task);
