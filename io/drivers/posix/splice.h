/* The steps of a copy inside the kernel. */
#pragma once

#include "io/drivers/posix/state.h"

/* Gives how many bytes wait in a pipe, or -EINVAL if the handles are not the ends of one. */
int weft__measure_pipe(struct weft__handle *reader, struct weft__handle *writer);

ssize_t weft__attempt_send_file(struct weft__operation *operation);
ssize_t weft__attempt_splice_in(struct weft__operation *operation);
ssize_t weft__attempt_splice_out(struct weft__operation *operation);
