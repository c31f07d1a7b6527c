/* Choosing the worker for a task that has none, or must leave its own. Any thread may call
 * these. */
#pragma once

#include "executor/registry.h"

/* Chooses a worker in service by the runtime's policy. `own` is the caller's worker, or NULL. */
struct weft__worker *weft__place(struct weft__registry *registry, struct weft__worker *own);

/* Does the same for a stealable task, on a thread that is not one of the workers. */
struct weft__worker *weft__place_stealable_from_outside(struct weft__registry *registry);
