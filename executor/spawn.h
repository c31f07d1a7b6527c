/* Giving a new task its first worker. */
#pragma once

#include "executor/registry.h"

/* Any thread. Makes `home` the task's worker, which a pinned task has been counted at. `own` is the
 * caller's worker, or NULL. */
void weft__assign(struct weft__worker *own, struct weft__worker *home, struct weft__task *task);
