/* The phases of a worker's loop that do work; loop.h gives their order. Only the worker's thread
 * may call these. `now` is a recent reading of the clock, and a phase that may take long returns a
 * new one. */
#pragma once

#include "executor/registry.h"

/* Steals from stuck workers, and moves the inboxes into the run queues. A worker that may not run
 * stealable tasks redistributes them instead. */
void weft__phase_gather(struct weft__worker *worker);

/* Runs a batch of the group whose turn it is, if any has tasks; then does I/O and fires timers. */
int64_t weft__phase_run(struct weft__worker *worker, int64_t now, bool *has_skipped_io_poll);

/* Takes every I/O event, and fires timers. */
int64_t weft__phase_poll_io(struct weft__worker *worker, int64_t now);

/* Frees memory that has gone unused. */
void weft__phase_tidy(struct weft__worker *worker, int64_t now);

/* Frees the large rings that bursts left in the worker's run queues. See weft__queue_shrink. */
void weft__worker_shrink_queues(struct weft__worker *worker, bool fully);

/* Places all of the worker's stealable tasks on other workers. */
void weft__worker_redistribute(struct weft__worker *worker);
