/* Making sockets and connections, and controlling them. */
#pragma once

#include "io/core/control.h"
#include "io/drivers/posix/state.h"

int weft__open_socket(weft_io *io, const struct weft__opening *opening);
int weft__open_socket_pair(weft_io *first, weft_io *second);
int weft__adopt_socket(weft_io *io, int descriptor);
int weft__control_socket(struct weft__handle *handle, const struct weft__control *control);

/* The first makes a descriptor blocking for a child, if it is a handle's socket and not a listener.
 * A socket cannot be reopened with flags of its own, so it becomes blocking for the parent too. The
 * parent's receives and sends pass MSG_DONTWAIT, so only splice and sendfile would notice, and
 * those call the second function first. Each returns 0 or a negative errno. */
int weft__make_socket_blocking(int descriptor);
int weft__restore_nonblocking(struct weft__handle *handle);

ssize_t weft__attempt_accept(struct weft__operation *operation);
ssize_t weft__attempt_connect(struct weft__operation *operation);
