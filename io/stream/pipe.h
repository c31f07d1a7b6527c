/* Unbuffered reading and writing on any handle that carries bytes in order. */
#pragma once

#include "io/operation.h"

#include <weft/pipe.h>

#define WEFT__PIPE_TRAITS (WEFT__POLLABLE | WEFT__STREAM | WEFT__NOT_SOCKET)

/* Any thread. Gives a handle's traits, or 0 if it is closed. */
unsigned weft__traits_of(weft_io io);

/* One read or write, which may be short. */
WEFT_ASYNC_DECLARE(ssize_t, weft__move_some,
                   ((weft_io, io), (unsigned, traits), (bool, is_write), (void *, data),
                    (size_t, size)));
