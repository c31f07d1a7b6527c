/* Starting and stopping workers' threads. Any thread may call these. */
#pragma once

#include "executor/registry.h"

/* Puts one more worker in service. Returns a reference to it, or a negative errno. */
int weft__workers_add(struct weft__registry *registry);

/* Starts a spare, if a slot is left and nobody is resizing. */
void weft__workers_add_spare(struct weft__registry *registry);

/* Retires the last worker that has no pinned task. Says whether there was one. */
bool weft__workers_shrink(struct weft__registry *registry);

/* Ends every thread. No task is left, and `stopping` is set. */
void weft__workers_stop(struct weft__registry *registry);

/* Ends a worker's life, on a thread that has entered it. */
void weft__worker_end(struct weft__worker *worker);
