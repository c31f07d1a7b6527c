/* Entries, and the list of changes to them. */
#include "io/drivers/simulated/disk/names.h"

#include <stdlib.h>

enum {
    /* Beyond this, the oldest changes are saved unasked, so that their memory stays bounded. */
    MOST_CHANGES = 4096
};

/* It holds a reference to each inode that it names. */
struct name_change {
    struct weft__list link;
    struct stamp stamp;
    bool is_chosen; /* by the sync that is running */
    int count;
    struct changed_name {
        struct inode *directory, *before, *after;
        char name[WEFT__SIM_LONGEST_NAME + 1];
    } names[2];
};

static struct name_change *change_at(struct weft__list *link)
{
    return WEFT__CONTAINER(link, struct name_change, link);
}

static uint64_t hash_of(const struct disk *disk, const char *name)
{
    uint64_t hash = disk->hash_seed;

    while (*name)
        hash = weft__sim_mix(hash, (unsigned char)*name++);
    return hash >> 1; /* so that a listing's position can pass the last */
}

static size_t first_from(const struct entries *entries, uint64_t hash)
{
    size_t low = 0, high = entries->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (entries->list[middle].hash < hash)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Gives the name's inode or NULL, and either way the place of its entry. */
static struct inode *find(const struct disk *disk, const struct entries *entries, const char *name,
                          size_t *place)
{
    uint64_t hash = hash_of(disk, name);

    for (*place = first_from(entries, hash);
         *place < entries->count && entries->list[*place].hash == hash; ++*place) {
        if (strcmp(entries->list[*place].name, name) == 0)
            return entries->list[*place].inode;
    }
    return NULL;
}

struct inode *weft__sim_look_up(const struct inode *directory, const char *name)
{
    return find(directory->disk, &directory->cached_names, name, &(size_t){0});
}

const struct entry *weft__sim_entry_from(const struct inode *directory, uint64_t hash)
{
    size_t place = first_from(&directory->cached_names, hash);

    return place < directory->cached_names.count ? &directory->cached_names.list[place] : NULL;
}

static bool insert(struct disk *disk, struct entries *entries, size_t place, const char *name)
{
    if (entries->count == entries->capacity) {
        struct entry *larger = reallocarray(entries->list, 2 * entries->count + 4, sizeof *larger);

        if (!larger)
            return false;
        entries->list = larger;
        entries->capacity = 2 * entries->count + 4;
    }

    struct entry entry = {hash_of(disk, name), strdup(name), NULL};
    if (!entry.name)
        return false;
    memmove(&entries->list[place + 1], &entries->list[place],
            (entries->count++ - place) * sizeof entry);
    entries->list[place] = entry;
    return true;
}

/* Without memory it marks the world, and returns false. */
static bool set(struct disk *disk, struct entries *entries, const char *name, struct inode *inode)
{
    size_t place;
    struct inode *old = find(disk, entries, name, &place);

    if (inode && !old && !insert(disk, entries, place, name)) {
        disk->machine->world->lacks_memory = true;
        return false;
    }
    if (inode) {
        entries->list[place].inode = weft__sim_inode_retain(inode);
    } else if (old) {
        free(entries->list[place].name);
        memmove(&entries->list[place], &entries->list[place + 1],
                (--entries->count - place) * sizeof(struct entry));
    }
    weft__sim_inode_release(old);
    return true;
}

static void forget(struct disk *disk, struct name_change *change)
{
    weft__list_remove(&change->link);
    disk->name_change_count--;
    for (int i = 0; i < change->count; i++) {
        weft__sim_inode_release(change->names[i].directory);
        weft__sim_inode_release(change->names[i].before);
        weft__sim_inode_release(change->names[i].after);
    }
    free(change);
}

static void save(struct disk *disk, struct name_change *change)
{
    for (const struct changed_name *each = change->names; each < change->names + change->count;
         each++)
        set(disk, &each->directory->saved_names, each->name, each->after);
    forget(disk, change);
}

int weft__sim_change_names(const struct naming *namings, int count)
{
    struct disk *disk = namings->directory->disk;
    struct name_change *change = malloc(sizeof *change);

    if (!change)
        return -ENOMEM;
    *change = (struct name_change){.stamp = weft__sim_stamp_change(disk), .count = count};
    for (int i = 0; i < count; i++) {
        struct changed_name *each = &change->names[i];

        each->directory = weft__sim_inode_retain(namings[i].directory);
        each->before = weft__sim_inode_retain(weft__sim_look_up(each->directory, namings[i].name));
        each->after = weft__sim_inode_retain(namings[i].inode);
        memcpy(each->name, namings[i].name, strlen(namings[i].name) + 1);
        if (each->after)
            each->after->links++;
    }
    for (const struct changed_name *each = change->names; each < change->names + count; each++) {
        set(disk, &each->directory->cached_names, each->name, each->after);
        each->directory->modified = weft__sim_date(disk);
        if (each->before) {
            each->before->links--;
            weft__sim_inode_reclaim(each->before);
        }
    }
    weft__list_append(&disk->name_changes, &change->link);
    if (++disk->name_change_count > MOST_CHANGES)
        save(disk, change_at(disk->name_changes.next));
    return 0;
}

static bool moves_or_removes_directory(const struct name_change *change)
{
    const struct inode *first = change->names[0].before;
    const struct inode *last = change->names[change->count - 1].before;

    return (first && S_ISDIR(first->mode)) || (last && S_ISDIR(last->mode));
}

/* A change to a directory's own place builds on every change before it. Otherwise the saved state
 * could have a loop, or lose a file that had been moved out of that directory. */
void weft__sim_save_names(struct inode *directory, struct stamp sync)
{
    struct disk *disk = directory->disk;
    bool needs_all = false;

    for (struct weft__list *link = disk->name_changes.previous; link != &disk->name_changes;
         link = link->previous) {
        struct name_change *change = change_at(link);
        struct inode *first = change->names[0].directory;
        struct inode *last = change->names[change->count - 1].directory;

        change->is_chosen =
            needs_all || first->is_being_saved || last->is_being_saved ||
            ((first == directory || last == directory) && weft__sim_covers(sync, change->stamp));
        if (change->is_chosen) {
            first->is_being_saved = last->is_being_saved = true;
            needs_all |= moves_or_removes_directory(change);
        }
    }
    WEFT__LIST_EACH(link, &disk->name_changes) {
        struct name_change *change = change_at(link);

        for (int i = 0; i < change->count; i++)
            change->names[i].directory->is_being_saved = false;
        if (change->is_chosen)
            save(disk, change);
    }
}

static bool can_save(const struct disk *disk, const struct name_change *change)
{
    for (const struct changed_name *each = change->names; each < change->names + change->count;
         each++) {
        if (find(disk, &each->directory->saved_names, each->name, &(size_t){0}) != each->before)
            return false;
    }
    return true;
}

static void reload(struct inode *directory)
{
    const struct entries *saved = &directory->saved_names;

    for (size_t i = 0; i < saved->count; i++) {
        struct inode *inode = saved->list[i].inode;

        if (set(directory->disk, &directory->cached_names, saved->list[i].name, inode))
            inode->links++;
        reload(inode);
    }
}

static void clear_cache(struct inode *directory)
{
    for (size_t i = 0; i < directory->saved_names.count; i++)
        clear_cache(directory->saved_names.list[i].inode);
    weft__sim_entries_clear(&directory->cached_names);
}

/* A crash loses every change, stops at some point, or keeps changes at random. */
void weft__sim_crash_names(struct disk *disk)
{
    struct weft__world *world = disk->machine->world;
    uint64_t style = weft__sim_draw_up_to(world, 2);
    uint64_t sure = style == 1 ? weft__sim_draw_up_to(world, disk->name_change_count) : 0;
    bool has_lost_any = false;

    WEFT__LIST_EACH(link, &disk->name_changes) {
        struct name_change *change = change_at(link);
        bool is_lucky = sure > 0 || (style == 2 && weft__sim_happens(world, 0.5));

        sure -= sure > 0;
        if (is_lucky && can_save(disk, change) &&
            !(has_lost_any && moves_or_removes_directory(change))) {
            save(disk, change);
        } else {
            has_lost_any = true;
            forget(disk, change);
        }
    }
    clear_cache(disk->root);
    reload(disk->root);
}

void weft__sim_forget_name_changes(struct disk *disk)
{
    WEFT__LIST_EACH(link, &disk->name_changes)
        forget(disk, change_at(link));
}
