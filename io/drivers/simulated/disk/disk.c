/* Making, delaying and crashing a disk. */
#include "io/drivers/simulated/disk/disk.h"

#include "io/drivers/simulated/disk/contents.h"
#include "io/drivers/simulated/disk/names.h"

#include <stdlib.h>

static struct inode *inode_at(struct weft__list *link)
{
    return WEFT__CONTAINER(link, struct inode, in_disk);
}

static bool add_directory(struct disk *disk, const char *name, mode_t mode)
{
    struct inode *directory = weft__sim_inode_create(disk, S_IFDIR | mode);
    bool is_added =
        directory && weft__sim_change_names(&(struct naming){disk->root, name, directory}, 1) == 0;

    weft__sim_inode_release(directory);
    return is_added;
}

struct disk *weft__sim_disk_create(struct weft__machine *machine)
{
    struct disk *disk = malloc(sizeof *disk);

    if (!disk)
        return NULL;
    *disk =
        (struct disk){.machine = machine, .hash_seed = weft__random_next(&machine->world->random)};
    weft__list_init(&disk->inodes);
    weft__list_init(&disk->name_changes);
    if (!(disk->root = weft__sim_inode_create(disk, S_IFDIR | 0755)) ||
        !add_directory(disk, "tmp", 01777) ||
        !add_directory(disk, &WEFT__SIM_WORKING_DIRECTORY[1], 0755)) {
        weft__sim_disk_destroy(disk);
        return NULL;
    }
    disk->root->links = 1;
    weft__sim_save_names(disk->root, weft__sim_stamp_sync(disk));
    return disk;
}

/* Two directories may hold each other, one in each state, so every entry goes first. */
void weft__sim_disk_destroy(struct disk *disk)
{
    weft__sim_forget_name_changes(disk);
    WEFT__LIST_EACH(link, &disk->inodes)
        weft__sim_inode_retain(inode_at(link));
    WEFT__LIST_EACH(link, &disk->inodes) {
        weft__sim_entries_clear(&inode_at(link)->cached_names);
        weft__sim_entries_clear(&inode_at(link)->saved_names);
    }
    weft__sim_inode_release(disk->root);
    WEFT__LIST_EACH(link, &disk->inodes)
        weft__sim_inode_release(inode_at(link));
    free(disk);
}

/* A sync that was underway still holds its inode, which may have no name any more. */
void weft__sim_disk_crash(struct disk *disk)
{
    WEFT__LIST_EACH(link, &disk->inodes)
        inode_at(link)->links = 0;
    weft__sim_crash_names(disk);
    disk->root->links = 1;
    disk->used = 0;
    WEFT__LIST_EACH(link, &disk->inodes) {
        struct inode *inode = inode_at(link);

        if (inode->links > 0) {
            weft__sim_lose_changes(inode);
            weft__sim_reload_contents(inode);
            disk->used += inode->cached.size;
        }
    }
}

static void save(struct inode *synced, struct weft__operation *operation)
{
    struct stamp began = weft__sim_request_of(operation)->began;

    /* A sync that has failed meanwhile may have lost what this one was to save. */
    if (synced->last_failure > began.number)
        operation->result = -EIO;
    else if (S_ISDIR(synced->mode))
        weft__sim_save_names(synced, began);
    else if (operation->opcode == WEFT__OP_SYNC || operation->opcode == WEFT__OP_SYNC_DATA)
        weft__sim_save_contents(synced, began);
    else
        weft__sim_save_one_change(synced, began.number);
}

/* The operation is still there if its program was killed, since that keeps the tasks' memory. */
static void complete(struct weft__world *world, const struct event *event)
{
    struct weft__operation *operation = event->subject;
    const struct request *request = weft__sim_request_of(operation);
    struct weft__machine *machine = request->machine;
    struct inode *synced = request->synced;

    (void)world;
    if (event->value == machine->crashes) {
        if (synced)
            save(synced, operation);
        weft__sim_complete(machine, operation);
    }
    weft__sim_inode_release(synced);
}

void weft__sim_begin_on_disk(struct disk *disk)
{
    struct weft__world *world = disk->machine->world;

    disk->call_end =
        weft__sim_draw_instant(world, world->now, disk->options.min_delay, disk->options.max_delay);
    if (weft__sim_happens(world, disk->options.stalls))
        disk->call_end =
            weft__sim_draw_instant(world, disk->call_end, 0, disk->options.longest_stall);
}

enum outcome weft__sim_finish_on_disk(struct disk *disk, struct weft__operation *operation,
                                      ssize_t result, struct inode *synced)
{
    struct weft__world *world = disk->machine->world;
    struct request *request = weft__sim_request_of(operation);
    struct event event = {.time = disk->call_end,
                          .fire = complete,
                          .subject = operation,
                          .value = disk->machine->crashes};

    disk->call_end = 0;
    operation->result = result;
    if (!weft__sim_schedule(world, event))
        return FINISHED;
    request->machine = disk->machine;
    request->synced = weft__sim_inode_retain(synced);
    request->began = weft__sim_stamp_sync(disk);
    return IS_UNDERWAY;
}
