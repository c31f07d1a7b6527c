/* The phase of a worker's loop in which it has nothing to run. Only its thread may call these. */
#pragma once

#include "executor/registry.h"

/* Tries to steal, and then spins if work is likely to come soon. Returns whether the worker now has
 * work. */
bool weft__phase_search(struct weft__worker *worker, int64_t now);

/* Marks the worker as parked, so that wakers interrupt its driver. The caller must then check for
 * work once more before it sleeps. */
void weft__worker_announce_park(struct weft__worker *worker);

/* Sleeps in the driver until work comes, a timer is due or `deadline` passes. */
void weft__worker_sleep(struct weft__worker *worker, int64_t idle_since, int64_t deadline);

/* Ends a park that has been announced, if there is one. */
void weft__worker_end_park(struct weft__worker *worker);

/* Pauses for a few microseconds if another thread sends tasks about as fast as this worker runs
 * them. Taking each task as it arrives would move the inbox's cache line back and forth for every
 * one. */
void weft__worker_let_inbox_fill(const struct weft__worker *worker, int64_t began, int64_t now);
