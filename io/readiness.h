/* Waiting for a descriptor that no driver can watch, because it has to stay blocking. */
#pragma once

#include "io/operation.h"

static inline bool weft__operation_may_block(const struct weft__operation *operation)
{
    return !(operation->handle->traits & WEFT__POLLABLE);
}

/* For an `attempt`. Gives the operation's events that are ready, or an error. With none, that is
 * -EAGAIN; or, on the blocking pool, -EINTR after a short wait, so that a cancellation is seen. */
int weft__operation_poll(const struct weft__operation *operation);
