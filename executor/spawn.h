/* Giving a new task its first worker. */
#pragma once

#include "executor/registry.h"

/* Any thread. Makes `home` the task's worker. For a pinned task, the caller has already raised the
 * count in `home`'s service word. `own` is the caller's worker, or NULL. */
void weft__assign(struct weft__worker *own, struct weft__worker *home, struct weft__task *task);
