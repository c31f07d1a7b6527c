/* Making a reactor, as one worker's driver. */
#pragma once

#include "io/drivers/posix/state.h"

/* Allocates `size` zeroed bytes that start with a reactor, which has no io_uring yet. The driver's
 * `destroy` frees them. Returns 0 or a negative errno. */
int weft__reactor_create(struct weft__backend *backend, size_t size,
                         struct weft__reactor **created);
