/* Pipes, and descriptors that other processes share. */
#pragma once

#include "io/drivers/posix/state.h"

#define WEFT__PIPE_TRAITS (WEFT__POLLABLE | WEFT__STREAM | WEFT__NOT_SOCKET)

int weft__open_pipe(weft_io *reader, weft_io *writer);
int weft__share_as_pipe(weft_io *io, int descriptor);

/* Opens a pipe or a terminal again, as a descriptor that blocks. Gives -ENOTTY for anything else,
 * or the error of opening it through /proc. */
int weft__reopen_blocking(int descriptor);

ssize_t weft__attempt_read(struct weft__operation *operation);
ssize_t weft__attempt_write(struct weft__operation *operation);
