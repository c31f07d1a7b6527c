/* Finds data races and uses of freed memory, by keeping each thread's last accesses to every
 * address that the checker has been shown. */
#include "execution.h"

#include <string.h>

#define LOCATION_LIMIT 1024
#define SLOTS (2 * LOCATION_LIMIT)
#define REGION_LIMIT 1024
#define IGNORED_LIMIT 64

static struct location locations[LOCATION_LIMIT];
static unsigned location_count;
static uint16_t slots[SLOTS]; /* A hash table of indices into `locations`, plus one. */

/* Allocations and frees, oldest first. The last one that covers an address tells its state. */
static struct region {
    uintptr_t start;
    size_t size;
    bool freed;
    int thread;
    uint32_t time;
} regions[REGION_LIMIT];
static unsigned region_count;

static struct region ignored[IGNORED_LIMIT];
static unsigned ignored_count;

void locations_reset(void)
{
    memset(slots, 0, sizeof slots);
    location_count = region_count = ignored_count = 0;
}

static bool covers(const struct region *region, const void *address)
{
    return (uintptr_t)address - region->start < region->size;
}

void model_ignore(const void *address, size_t size)
{
    if (ignored_count == IGNORED_LIMIT)
        model_fail(MODEL_UNUSABLE, "too many ignored ranges");
    ignored[ignored_count++] = (struct region){.start = (uintptr_t)address, .size = size};
}

bool location_is_ignored(const void *address)
{
    for (unsigned i = 0; i < ignored_count; i++)
        if (covers(&ignored[i], address))
            return true;
    return false;
}

static const struct region *region_of(const void *address)
{
    for (unsigned i = region_count; i--;)
        if (covers(&regions[i], address))
            return &regions[i];
    return NULL;
}

#define PLACE_SIZE 256

static const char *place(char *buffer, const struct model_site *site)
{
    if (!site)
        return "a futex wait";
    if (!site->call->file) {
        snprintf(buffer, PLACE_SIZE, "%s %s", operation_name(site->call->operation),
                 site->call->field);
        return buffer;
    }
    snprintf(buffer, PLACE_SIZE, "%s %s at %s:%d", operation_name(site->call->operation),
             site->call->field, site->call->file, site->call->line);
    return buffer;
}

struct location *location_find(const void *address, const struct model_site *site)
{
    const struct region *region = region_of(address);
    size_t slot = (size_t)(((uintptr_t)address * 0x9e3779b97f4a7c15) >> 40) % SLOTS;
    char buffer[PLACE_SIZE];

    if (region && region->freed)
        model_fail(MODEL_USE_AFTER_FREE, "thread %d's %s uses memory that thread %d freed",
                   current->id, place(buffer, site), region->thread);
    if (region && region->time > current->clock.at[region->thread])
        model_fail(MODEL_RACE, "thread %d's %s is not ordered after its allocation by thread %d",
                   current->id, place(buffer, site), region->thread);
    for (; slots[slot]; slot = (slot + 1) % SLOTS)
        if (locations[slots[slot] - 1].address == address)
            return &locations[slots[slot] - 1];
    if (location_count == LOCATION_LIMIT)
        model_fail(MODEL_UNUSABLE, "too many shared addresses");
    locations[location_count] = (struct location){.address = address};
    slots[slot] = (uint16_t)++location_count;
    return &locations[location_count - 1];
}

static bool conflict(enum access a, enum access b)
{
    return a == PLAIN_WRITE || b == PLAIN_WRITE || (a == PLAIN_READ && b == ATOMIC_WRITE) ||
           (a == ATOMIC_WRITE && b == PLAIN_READ);
}

static void check_ordered(const struct location *location, enum access access,
                          const struct model_site *site, bool frees)
{
    char now[PLACE_SIZE], before[PLACE_SIZE];

    /* A thread's own accesses are always ordered before its next. */
    if (!(location->threads & ~(1U << current->id)))
        return;
    for (enum access kind = 0; kind < ACCESS_KINDS; kind++)
        for (int id = 0; conflict(access, kind) && location->threads >> id; id++)
            if (location->times[kind][id] > current->clock.at[id])
                model_fail(frees ? MODEL_USE_AFTER_FREE : MODEL_RACE,
                           "thread %d's %s is not ordered after thread %d's %s", current->id,
                           frees ? "free" : place(now, site), id,
                           place(before, location->sites[kind][id]));
}

void location_access(struct location *location, enum access access, const struct model_site *site)
{
    check_ordered(location, access, site, false);
    location->threads |= 1U << current->id;
    location->times[access][current->id] = ++current->clock.at[current->id];
    location->sites[access][current->id] = site;
}

void model_note(struct model_call *call, void *address)
{
    struct model_site *site = site_of(call);

    if (!execution.active)
        model_fail(MODEL_UNUSABLE, "an access was noted at %s:%d", call->file, call->line);
    trace_add((struct trace_event){.site = site, .address = address});
    location_access(location_find(address, site),
                    call->operation == MODEL_NOTE_WRITE ? PLAIN_WRITE : PLAIN_READ, site);
}

static const struct region *add_region(const void *address, size_t size, bool freed)
{
    if (region_count == REGION_LIMIT)
        model_fail(MODEL_UNUSABLE, "too many allocations");
    regions[region_count] = (struct region){(uintptr_t)address, size, freed, current->id,
                                            ++current->clock.at[current->id]};
    return &regions[region_count++];
}

void model_declare_allocated(const void *address, size_t size)
{
    const struct region *region = add_region(address, size, false);

    trace_add((struct trace_event){.remark = "allocates", .address = address});
    for (struct location *at = locations; at < locations + location_count; at++)
        if (covers(region, at->address))
            *at = (struct location){.address = at->address};
}

void model_declare_freed(const void *address, size_t size)
{
    const struct region *before = region_of(address);

    trace_add((struct trace_event){.remark = "frees", .address = address});
    if (before && before->freed)
        model_fail(MODEL_USE_AFTER_FREE, "%p is freed twice", address);
    if (before && before->time > current->clock.at[before->thread])
        model_fail(MODEL_RACE, "the free of %p is not ordered after its allocation", address);
    const struct region *region = add_region(address, size, true);

    for (const struct location *at = locations; at < locations + location_count; at++)
        if (covers(region, at->address))
            check_ordered(at, PLAIN_WRITE, NULL, true);
}
