/* Reservations, for a copy that takes many operations on several handles.
 *
 * A reservation is an operation that stays pending until its task cancels it, which ends it at
 * once. Meanwhile it keeps the handle's contents alive, wakes the task if the handle is closed, and
 * on a stream keeps one direction for the operations that say `is_reserved`. Only the task touches
 * any of this. */
#pragma once

#include "io/core/perform.h"

#define WEFT__MOST_RESERVATIONS 4

/* Zero is empty. */
struct weft__reservations {
    unsigned count;
    struct weft__operation held[WEFT__MOST_RESERVATIONS];
};

/* Adds one. Returns 0, -EBADF, -EXDEV or -EBUSY. */
int weft__reserve(struct weft__reservations *reservations, weft_io io,
                  enum weft__direction direction);

void weft__release_reservations(struct weft__reservations *reservations);

/* Performs one step of the copy on `io`, and gives its result; or -ECANCELED once any of the
 * reserved handles is closed. */
WEFT_ASYNC_DECLARE(ssize_t, weft__perform_reserved,
                   ((const struct weft__reservations *, reservations), (weft_io, io),
                    (struct weft__operation *, operation)));
