/* What pipes and streams need from files. */
#pragma once

#include "io/operation.h"

#include <weft/file.h>

/* Gives the traits for a descriptor, or a negative errno: -ESPIPE if it is not like a file. */
int weft__file_traits(int descriptor);

/* One read or write at the file's own position. It may be short. */
WEFT_ASYNC_DECLARE(ssize_t, weft__file_move_some,
                   ((weft_io, io), (bool, is_write), (void *, data), (size_t, size)));
