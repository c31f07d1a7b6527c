/* Reservations, for a copy that takes many operations on several handles.
 *
 * A reservation is an operation that stays pending until its task cancels it. The driver ends it
 * within that `cancel`, so the task need not wait. While it is pending, it does three things:
 *
 * - It holds a reference to the handle, so the descriptor stays valid between the copy's steps.
 * - It wakes the task if another thread closes the handle.
 * - On a stream, it keeps one direction for the operations that have `is_reserved` set.
 *
 * Only the copy's task touches a `weft__reservations`. */
#pragma once

#include "io/core/perform.h"

#define WEFT__MOST_RESERVATIONS 4

/* Zero is empty. */
struct weft__reservations {
    unsigned count;
    struct weft__operation held[WEFT__MOST_RESERVATIONS];
};

/* Reserves one direction of `io`. Returns 0, -EBADF, -EXDEV or -EBUSY. */
int weft__reserve(struct weft__reservations *reservations, weft_io io,
                  enum weft__direction direction);

void weft__release_reservations(struct weft__reservations *reservations);

/* Performs one step of the copy on `io`, and gives its result; or -ECANCELED once any of the
 * reserved handles is closed. */
WEFT_ASYNC_DECLARE(ssize_t, weft__perform_reserved,
                   ((const struct weft__reservations *, reservations), (weft_io, io),
                    (struct weft__operation *, operation)));
