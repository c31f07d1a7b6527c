/* A listener's multishot accept, and the connections that it has taken ahead of any task. */
#pragma once

#include "io/operation.h"

/* An accept's `attempt` and `watch`. */
ssize_t weft__acceptor_take(struct weft__operation *accept);
int weft__acceptor_start(struct weft__operation *accept);

/* With the lock held of a closed handle that has an acceptor, and as one of its users. Ends the
 * request, and may let go of the lock meanwhile. */
void weft__acceptor_stop(struct weft__handle *listener);

/* After the handle's last user. Closes the connections that nobody took. */
void weft__acceptor_destroy(struct weft__acceptor *acceptor);
