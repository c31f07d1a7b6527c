/* A file's bytes, and what a sync or a crash does to the changes that were made to them.
 *
 * A crash never harms what was saved. Of each write since, it keeps all, none or some sectors,
 * whatever it does with the others, and a file may keep a size whose bytes were lost. */
#pragma once

#include "io/drivers/simulated/disk/inode.h"

/* Writes from `parts`, or zeros for NULL. Gives how many bytes fitted, -ENOSPC or -ENOMEM. The
 * change's number is then the disk's `last_change`. */
ssize_t weft__sim_write(struct inode *file, uint64_t offset, struct weft__cursor *parts,
                        size_t size);

/* Returns 0, -ENOSPC or -ENOMEM. */
int weft__sim_resize(struct inode *file, uint64_t size);

/* The first saves the changes that the sync covers, and the second only the one of that number. */
void weft__sim_save_contents(struct inode *file, struct stamp sync);
void weft__sim_save_one_change(struct inode *file, uint64_t change);

/* Saves some of the changes, and forgets them all. The cached bytes stay as they are. */
void weft__sim_lose_changes(struct inode *file);

/* After that, makes the cached bytes the saved ones. */
void weft__sim_reload_contents(struct inode *file);
