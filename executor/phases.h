/* The phases of a worker's loop that do work. Only the worker's thread may call these. Each takes a
 * recent reading of the clock, and one that may take long gives a new one. */
#pragma once

#include "executor/registry.h"

/* Takes in what other threads have sent, and what stuck workers cannot run. */
void weft__phase_gather(struct weft__worker *worker);

/* Runs a batch of the group whose turn it is, if any has tasks; then does I/O and fires timers. */
int64_t weft__phase_run(struct weft__worker *worker, int64_t now, bool *has_skipped_poll);

/* Takes every I/O event, and fires timers. */
int64_t weft__phase_poll(struct weft__worker *worker, int64_t now);

/* Gives back memory that has gone unused. */
void weft__phase_tidy(struct weft__worker *worker, int64_t now);

/* Gives back what bursts made its run queues take. With `fully`, even modest rings. */
void weft__worker_shrink_queues(struct weft__worker *worker, bool fully);

/* Places all of its stealable tasks on other workers. */
void weft__worker_pass_on_stealable(struct weft__worker *worker);
