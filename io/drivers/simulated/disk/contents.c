/* Writing to the cache, and saving or losing those writes. */
#include "io/drivers/simulated/disk/contents.h"

#include "io/drivers/simulated/memory.h"

#include <stdlib.h>

enum {
    SECTOR = 512,
    /* Beyond this, the oldest changes are saved unasked, so that their memory stays bounded. */
    MOST_CHANGED_BYTES = 16 * 1024 * 1024,
};

struct change {
    struct weft__list link;
    struct stamp stamp;
    size_t offset, size; /* a resize has only an offset, which is the new size */
    bool is_resize;
    bool is_saved; /* it waits only for the changes before it */
    char data[];
};

static struct change *change_at(struct weft__list *link)
{
    return WEFT__CONTAINER(link, struct change, link);
}

static bool resize(struct bytes *bytes, size_t size)
{
    if (size > bytes->capacity) {
        size_t capacity = size > 2 * bytes->capacity ? size : 2 * bytes->capacity;
        char *larger = realloc(bytes->data, capacity);

        if (!larger)
            return false;
        bytes->data = larger;
        bytes->capacity = capacity;
    }
    if (size > bytes->size)
        memset(bytes->data + bytes->size, 0, size - bytes->size);
    bytes->size = size;
    return true;
}

/* Applies `size` bytes of a write, from `start` within it; or a whole resize. */
static bool apply(struct bytes *bytes, const struct change *change, size_t start, size_t size)
{
    size_t end = change->offset + start + size;

    if ((change->is_resize || end > bytes->size) && !resize(bytes, end))
        return false;
    if (size > 0)
        memcpy(bytes->data + change->offset + start, change->data + start, size);
    return true;
}

static void save(struct inode *file, const struct change *change, size_t start, size_t size)
{
    if (!apply(&file->saved, change, start, size))
        file->disk->machine->world->lacks_memory = true;
}

static struct change *first_change(const struct inode *file)
{
    return weft__list_is_empty(&file->changes) ? NULL : change_at(file->changes.next);
}

static void forget(struct inode *file, struct change *change)
{
    file->changed_bytes -= sizeof *change + change->size;
    weft__list_remove(&change->link);
    free(change);
}

/* Changes may overlap, so they reach the saved state in order. */
static void save_oldest(struct inode *file)
{
    WEFT__LIST_EACH(link, &file->changes) {
        struct change *change = change_at(link);

        if (!change->is_saved &&
            (file->changed_bytes <= MOST_CHANGED_BYTES || link->next == &file->changes))
            return;
        save(file, change, 0, change->size);
        forget(file, change);
    }
}

void weft__sim_save_contents(struct inode *file, struct stamp sync)
{
    WEFT__LIST_EACH(link, &file->changes)
        change_at(link)->is_saved |= weft__sim_covers(sync, change_at(link)->stamp);
    save_oldest(file);
}

void weft__sim_save_one_change(struct inode *file, uint64_t change)
{
    struct weft__list *link = file->changes.previous;

    while (link != &file->changes && change_at(link)->stamp.number > change)
        link = link->previous;
    if (link != &file->changes && change_at(link)->stamp.number == change)
        change_at(link)->is_saved = true;
    save_oldest(file);
}

/* Gives the largest size that the file can have now. */
static size_t size_limit(const struct inode *file)
{
    const struct disk *disk = file->disk;
    uint64_t room = disk->options.size > disk->used ? disk->options.size - disk->used : 0;

    return file->cached.size + weft__sim_smaller(room, PTRDIFF_MAX / 2 - file->cached.size);
}

/* Takes over the change. */
static int commit(struct inode *file, struct change *change)
{
    size_t old_size = file->cached.size;

    if (!apply(&file->cached, change, 0, change->size)) {
        free(change);
        return -ENOMEM;
    }
    file->disk->used = file->disk->used - old_size + file->cached.size;
    file->modified = weft__sim_date(file->disk);
    file->changed_bytes += sizeof *change + change->size;
    change->stamp = weft__sim_stamp_change(file->disk);
    weft__list_append(&file->changes, &change->link);
    save_oldest(file);
    return 0;
}

ssize_t weft__sim_write(struct inode *file, uint64_t offset, struct weft__cursor *parts,
                        size_t size)
{
    if (offset >= size_limit(file))
        return -ENOSPC;
    size = weft__sim_smaller(size_limit(file) - offset, size);

    struct change *change = calloc(1, sizeof *change + size);
    if (!change)
        return -ENOMEM;
    change->offset = (size_t)offset;
    change->size = size;
    if (parts)
        weft__sim_gather(parts, change->data, size);
    return commit(file, change) ?: (ssize_t)size;
}

int weft__sim_resize(struct inode *file, uint64_t size)
{
    if (size > size_limit(file))
        return -ENOSPC;

    struct change *change = malloc(sizeof *change);
    if (!change)
        return -ENOMEM;
    *change = (struct change){.offset = (size_t)size, .is_resize = true};
    return commit(file, change);
}

/* Decides the fates of a file's unsaved sectors, in the order that they were written. */
struct lottery {
    struct weft__world *world;
    uint64_t sure_winners; /* the first ones */
    double chance;         /* for the rest */
    bool keeps_size;       /* even where it loses the bytes */
};

static bool wins(struct lottery *lottery)
{
    if (lottery->sure_winners == 0)
        return weft__sim_happens(lottery->world, lottery->chance);
    lottery->sure_winners--;
    return true;
}

static size_t sector_run(const struct change *change, size_t start)
{
    return weft__sim_smaller(SECTOR - (change->offset + start) % SECTOR, change->size - start);
}

/* A crash loses everything, stops at some point, or keeps sectors at random, with equal chances. */
static struct lottery draw_lottery(const struct inode *file)
{
    struct lottery lottery = {.world = file->disk->machine->world};
    uint64_t style = weft__sim_draw_up_to(lottery.world, 2), sectors = 0;

    WEFT__LIST_EACH(link, &file->changes) {
        const struct change *change = change_at(link);

        sectors += (change->offset % SECTOR + change->size + SECTOR - 1) / SECTOR ?: 1;
    }
    lottery.sure_winners = style == 1 ? weft__sim_draw_up_to(lottery.world, sectors) : 0;
    lottery.chance = style == 2 ? 0.5 : 0;
    lottery.keeps_size = style > 0 && weft__sim_happens(lottery.world, 0.5);
    return lottery;
}

void weft__sim_lose_changes(struct inode *file)
{
    if (!first_change(file))
        return;

    struct lottery lottery = draw_lottery(file);

    WEFT__LIST_EACH(link, &file->changes) {
        struct change *change = change_at(link);
        size_t start = 0;

        do {
            size_t run = sector_run(change, start);

            if (change->is_saved || wins(&lottery))
                save(file, change, start, run);
            else if (lottery.keeps_size && !change->is_resize)
                save(file, change, start + run, 0);
            start += run;
        } while (start < change->size);
        forget(file, change);
    }
}

void weft__sim_reload_contents(struct inode *file)
{
    file->cached.size = 0;
    if (!resize(&file->cached, file->saved.size))
        file->disk->machine->world->lacks_memory = true;
    if (file->cached.size > 0)
        memcpy(file->cached.data, file->saved.data, file->cached.size);
}
