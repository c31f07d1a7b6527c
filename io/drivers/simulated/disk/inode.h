/* A machine's file system, in memory. Each file and directory has two states: the `cached` one that
 * programs see, and the `saved` one that survives a crash. Between them lies a list of changes. A
 * sync applies changes to the saved state, and a crash applies some and forgets the rest.
 *
 * contents.h does that for a file's bytes, and names.h for directories. Modes, owners and times are
 * always saved at once. */
#pragma once

#include "io/drivers/simulated/world.h"

struct bytes {
    char *data;
    size_t size, capacity;
};

struct entry {
    uint64_t hash;
    char *name;
    struct inode *inode;
};

/* In the order of their hashes, so that no program can come to rely on a listing's order. */
struct entries {
    struct entry *list;
    size_t count, capacity;
};

struct inode {
    struct disk *disk;
    struct weft__list in_disk;
    unsigned references;     /* from entries of either state, changes, handles and syncs */
    unsigned links, handles; /* it takes space while it has either */

    uint64_t number;
    mode_t mode;
    uid_t user;
    gid_t group;
    int64_t accessed, modified;

    struct bytes cached, saved; /* a file's bytes, or what a symbolic link says */
    struct weft__list changes;  /* to those, oldest first */
    size_t changed_bytes;
    uint64_t last_failure; /* of a sync, numbered as if it were a change */

    struct entries cached_names, saved_names;
    bool is_being_saved;
};

struct disk {
    struct weft__machine *machine;
    weft_disk_options options; /* none is left at its default */
    struct inode *root;
    struct weft__list inodes;
    struct weft__list name_changes; /* oldest first */
    size_t name_change_count;
    uint64_t last_inode, last_change;
    int64_t call_end; /* of the call that is taking effect, or 0 */
    uint64_t used;    /* bytes */
    uint64_t hash_seed;
};

static inline struct stamp weft__sim_stamp_change(struct disk *disk)
{
    return (struct stamp){++disk->last_change, disk->call_end};
}

static inline struct stamp weft__sim_stamp_sync(const struct disk *disk)
{
    return (struct stamp){disk->last_change, disk->machine->world->now};
}

/* POSIX promises a sync only the calls that had ended before it began. */
static inline bool weft__sim_covers(struct stamp sync, struct stamp change)
{
    return change.number <= sync.number && change.time <= sync.time;
}

/* Gives an inode with one reference, or NULL. */
struct inode *weft__sim_inode_create(struct disk *disk, mode_t mode);

/* Each ignores NULL, and the first gives its argument. */
struct inode *weft__sim_inode_retain(struct inode *inode);
void weft__sim_inode_release(struct inode *inode);

/* Follows a fall in its links or handles, and gives its space back if nobody can reach it. */
void weft__sim_inode_reclaim(struct inode *inode);

/* Drops every entry, and leaves the list empty. */
void weft__sim_entries_clear(struct entries *entries);

/* Gives the machine's time of day, in nanoseconds since 1970. */
int64_t weft__sim_date(const struct disk *disk);
