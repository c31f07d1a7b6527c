/* What tasks ask of the scheduler about particular workers. The executor defines it.
 *
 * A `worker` is a number or a reference, as in the public calls. */
#pragma once

#include "task/task.h"

/* On a worker. Gives a new pinned task its home on `worker`. Returns 0, -EINVAL or -ESRCH. */
int weft__schedule_assign_to(struct weft__context *here, struct weft__task *task, int worker);

/* On a worker. Says whether it is the one that `worker` names. */
bool weft__schedule_is_on(struct weft__context *here, int worker);

/* Any thread. Gives the number of the worker that a context belongs to. */
unsigned weft__schedule_number_of(struct weft__context *context);
