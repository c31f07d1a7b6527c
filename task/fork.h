/* Taking a call that a fork-join has on offer. */
#pragma once

#include "task/task.h"

/* On the worker that took `offer` from a deque of forks. Gives the call as a new task that the
 * caller owns, or NULL without memory, in which case the parent runs the call itself. */
struct weft__task *weft__fork_adopt(struct weft__context *here, void *offer);
