/* Asking the kernel what a descriptor is ready for. */
#pragma once

#include "io/drivers/posix/state.h"

ssize_t weft__attempt_ready(struct weft__operation *operation);
ssize_t weft__attempt_hang_up(struct weft__operation *operation);

/* Call this before a transfer on a descriptor that weft could not make non-blocking. Gives 0 if the
 * transfer will not wait for a peer, and otherwise -EAGAIN or another error. */
int weft__check_blocking(struct weft__operation *operation, enum weft__direction direction);
