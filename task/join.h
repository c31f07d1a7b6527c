/* The steps of a join, for the holder of a task's handle. state.h gives the protocol. */
#pragma once

#include "task/wakeup.h"

/* Arranges that `wakeup` fires when the task ends. Returns false if it has ended already. */
static inline bool weft__join_begin(struct weft__task *task, struct weft__wakeup *wakeup)
{
    if (weft__state_is_done(&task->state))
        return false;
    task->joiner = wakeup;
    return weft__state_begin_join(&task->state);
}

/* Moves an ended task's result to `result`, or drops it for NULL, and releases the caller's
 * reference. Gives 0, or -ENOMEM if the task was abandoned. */
int weft__join_collect(struct weft__task *task, void *result);

/* A user's handle has a pointer type of its own, so it is copied rather than aliased. */
static inline struct weft__task *weft__handle_read(const void *handle)
{
    struct weft__task *task;

    memcpy(&task, handle, sizeof(struct weft__task *));
    return task;
}

static inline void weft__handle_write(void *handle, struct weft__task *task)
{
    if (handle)
        memcpy(handle, &task, sizeof(struct weft__task *));
}
