/* Open files and directories. */
#pragma once

#include "io/drivers/simulated/disk/inode.h"
#include "io/drivers/simulated/object.h"

#define WEFT__SIM_BLOCK_SIZE 4096

/* Makes a handle with the flags of `open`. Returns 0 or -ENOMEM. */
int weft__sim_open_inode(struct inode *inode, int flags, weft_io *io);

/* Points `*data` at up to `most` cached bytes of an open file. Gives how many, or an error. */
ssize_t weft__sim_view_file(struct object *object, uint64_t offset, size_t most, const char **data);

/* Performs a stat, or a change of mode, owner or times, whether it came by a handle or a path. */
int weft__sim_use_attributes(struct inode *inode, const struct weft__operation *operation);
