/* The phase of a worker's loop in which it has nothing to run. Only its thread may call these. */
#pragma once

#include "executor/registry.h"

/* Searches for work, and spins for it while that can pay. Says whether there is some now. */
bool weft__phase_search(struct weft__worker *worker, int64_t now);

/* Tells wakers that the worker needs a system call. It must then look for work once more. */
void weft__worker_announce_park(struct weft__worker *worker);

/* Sleeps in the driver until work comes, a timer is due or `deadline` passes. */
void weft__worker_sleep(struct weft__worker *worker, int64_t idle_since, int64_t deadline);

/* Ends a park that has been announced, if there is one. */
void weft__worker_end_park(struct weft__worker *worker);

/* Pauses when another thread sends tasks as fast as they run. Taking each at once would move the
 * inbox's cache line back and forth for every one. */
void weft__worker_let_mail_gather(const struct weft__worker *worker, int64_t began, int64_t now);
