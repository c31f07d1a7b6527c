/* Making a reactor, as one worker's driver. */
#pragma once

#include "io/drivers/posix/state.h"

/* Gives `size` zeroed bytes that start with a reactor without a ring. Its driver's `destroy` frees
 * them. Returns 0 or a negative errno. */
int weft__reactor_create(struct weft__backend *backend, size_t size,
                         struct weft__reactor **created);
