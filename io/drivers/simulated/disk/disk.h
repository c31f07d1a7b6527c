/* A disk as a whole: making it, the time that its calls take, and crashing it. */
#pragma once

#include "io/drivers/simulated/disk/inode.h"
#include "io/drivers/simulated/object.h"

/* Relative paths start here. */
#define WEFT__SIM_WORKING_DIRECTORY "/srv"

/* Makes a disk that has only that directory and /tmp, or gives NULL. */
struct disk *weft__sim_disk_create(struct weft__machine *machine);
void weft__sim_disk_destroy(struct disk *disk);

/* No handle is open. */
void weft__sim_disk_crash(struct disk *disk);

/* Says whether a read, a write or a sync must give -EIO. */
static inline bool weft__sim_disk_fails(const struct disk *disk)
{
    return weft__sim_happens(disk->machine->world, disk->options.errors);
}

/* A call has its effect on the cache when it starts, between these two. The second completes it
 * with `result` after the disk's delay. Only then is `synced` saved, unless that is NULL: as far as
 * calls that have ended by now changed it, or for a write only that write. */
void weft__sim_begin_on_disk(struct disk *disk);
enum outcome weft__sim_finish_on_disk(struct disk *disk, struct weft__operation *operation,
                                      ssize_t result, struct inode *synced);
