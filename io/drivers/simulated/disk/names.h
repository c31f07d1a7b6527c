/* Directories, and what a sync or a crash does to the changes that were made to them.
 *
 * A change sets one name, or for a rename two, and is saved whole or not at all. Syncing a file
 * does not save its name. A crash may keep any of the changes, unless one builds on another that it
 * loses. */
#pragma once

#include "io/drivers/simulated/disk/inode.h"

#define WEFT__SIM_LONGEST_NAME 255

/* Makes a name lead to `inode`, or for NULL to nothing. */
struct naming {
    struct inode *directory;
    const char *name;
    struct inode *inode;
};

/* Gives what a name leads to in the cache, or NULL. */
struct inode *weft__sim_look_up(const struct inode *directory, const char *name);

/* Gives the cached entry that has the lowest hash from `hash` on, or NULL. */
const struct entry *weft__sim_entry_from(const struct inode *directory, uint64_t hash);

/* Makes one or two namings, as one change. Returns 0 or -ENOMEM. */
int weft__sim_change_names(const struct naming *namings, int count);

/* Saves a directory's changes that the sync covers, and any others on which they build. */
void weft__sim_save_names(struct inode *directory, struct stamp sync);

/* Saves some of the disk's changes, forgets the rest, and makes the cached names the saved ones.
 * Every inode's count of links starts at 0, and rises with each name. */
void weft__sim_crash_names(struct disk *disk);

void weft__sim_forget_name_changes(struct disk *disk);
