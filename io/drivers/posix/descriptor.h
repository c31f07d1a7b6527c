/* Handles that hold a descriptor. Any thread may call these. */
#pragma once

#include "io/drivers/posix/state.h"

/* Takes the result of the system call that has just made a descriptor, with errno untouched, and
 * opens a handle for it. Returns 0; or a negative errno, with the descriptor closed. */
int weft__open_descriptor(weft_io *io, int descriptor, unsigned traits);

/* The same for two new descriptors: it opens both handles, or closes both descriptors. */
int weft__open_descriptor_pair(weft_io *first, weft_io *second, const int descriptors[2],
                               unsigned traits);

/* Opens a handle for the caller's descriptor, which stays the caller's after a failure. Returns 0,
 * -ENOMEM or -EEXIST. */
int weft__adopt_descriptor(weft_io *io, int descriptor, unsigned traits);

/* Opens a handle for a duplicate of the caller's descriptor. */
int weft__share_descriptor(weft_io *io, int descriptor, unsigned traits);

/* The driver's `destroy`. It never waits for a peer, or for a large file to be freed. */
int weft__posix_destroy(struct weft__handle *handle);

ssize_t weft__attempt_close(struct weft__operation *operation);
