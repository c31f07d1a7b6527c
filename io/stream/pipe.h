/* Unbuffered reading and writing on any handle that carries bytes in order. */
#pragma once

#include "io/core/handle.h"
#include "io/core/perform.h"

#include <weft/pipe.h>

/* One read or write, which may be short. */
WEFT_ASYNC_DECLARE(ssize_t, weft__transfer_once,
                   ((weft_io, io), (unsigned, traits), (bool, is_write), (void *, data),
                    (size_t, size)));
