/* Opening files, and moving their data. Every attempt here may block its thread. */
#pragma once

#include "io/drivers/posix/state.h"

/* A worker makes no longer transfer itself, even if it needs no disk. Copying this much takes some
 * tens of microseconds. */
#define WEFT__LONGEST_FILE_STEP ((size_t)256 * 1024)

/* As the offset of preadv2 or pwritev2, this means the position that the file keeps. */
#define WEFT__OWN_POSITION (-1)

/* Enough for direct I/O on any usual device. */
#define WEFT__DIRECT_ALIGNMENT 4096

/* Gives the traits for a descriptor, or a negative errno: -ESPIPE if it is not like a file. */
int weft__file_traits(int descriptor);

int weft__adopt_file(weft_io *io, int descriptor);

/* Says whether the operation is a read that a worker may try with weft__read_from_memory. */
bool weft__may_read_from_memory(struct weft__operation *operation);

/* An attempt that never waits for a disk, and gives -EAGAIN instead. */
ssize_t weft__read_from_memory(struct weft__operation *operation);

/* One read at the file's own position. */
ssize_t weft__read_file(struct weft__operation *operation);

ssize_t weft__attempt_open(struct weft__operation *operation);
ssize_t weft__attempt_read_at(struct weft__operation *operation);
ssize_t weft__attempt_write_at(struct weft__operation *operation);
ssize_t weft__attempt_temporary(struct weft__operation *operation);
ssize_t weft__attempt_copy_file(struct weft__operation *operation);
ssize_t weft__attempt_list(struct weft__operation *operation);
