/* The life of an inode. */
#include "io/drivers/simulated/disk/inode.h"

#include <stdlib.h>

#define FIRST_DATE WEFT_SECONDS(1577836800) /* the start of 2020 */

int64_t weft__sim_date(const struct disk *disk)
{
    const struct weft__world *world = disk->machine->world;

    return FIRST_DATE + (world->now - world->first_instant) + disk->machine->clock_offset;
}

struct inode *weft__sim_inode_create(struct disk *disk, mode_t mode)
{
    struct inode *inode = malloc(sizeof *inode);

    if (!inode)
        return NULL;
    *inode = (struct inode){.disk = disk,
                            .references = 1,
                            .number = ++disk->last_inode,
                            .mode = mode,
                            .accessed = weft__sim_date(disk),
                            .modified = weft__sim_date(disk)};
    weft__list_init(&inode->changes);
    weft__list_append(&disk->inodes, &inode->in_disk);
    return inode;
}

struct inode *weft__sim_inode_retain(struct inode *inode)
{
    if (inode)
        inode->references++;
    return inode;
}

void weft__sim_entries_clear(struct entries *entries)
{
    struct entries cleared = *entries;

    *entries = (struct entries){0};
    for (size_t i = 0; i < cleared.count; i++) {
        free(cleared.list[i].name);
        weft__sim_inode_release(cleared.list[i].inode);
    }
    free(cleared.list);
}

void weft__sim_inode_release(struct inode *inode)
{
    if (!inode || --inode->references > 0)
        return;
    weft__list_remove(&inode->in_disk);
    weft__sim_entries_clear(&inode->cached_names);
    weft__sim_entries_clear(&inode->saved_names);
    /* A change starts with its link. */
    WEFT__LIST_EACH(change, &inode->changes)
        free(change);
    free(inode->cached.data);
    free(inode->saved.data);
    free(inode);
}

void weft__sim_inode_reclaim(struct inode *inode)
{
    if (inode->links > 0 || inode->handles > 0)
        return;
    inode->disk->used -= inode->cached.size;
    free(inode->cached.data);
    inode->cached = (struct bytes){0};
}
