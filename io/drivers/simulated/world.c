/* The queue of events, and drawing their times.
 *
 * Events fire in the order of their times, and then in the order in which they were scheduled. Most
 * share their time with others, so the heap orders whole batches. A new event joins the batch of
 * the latest event with its time, if a small hash table still knows that one, and otherwise starts
 * a batch of its own. */
#include "io/drivers/simulated/world.h"

#include <stdlib.h>

#define NO_EVENT SIZE_MAX
/* The time of a vacancy, which no new event can match. */
#define VACANT INT64_MIN

enum {
    FIRST_CAPACITY = 64
};

static bool precedes(const struct event_batch *first, const struct event_batch *second)
{
    return first->time != second->time ? first->time < second->time : first->order < second->order;
}

static void vacate(struct weft__world *world, size_t index)
{
    world->events[index].time = VACANT;
    world->events[index].next = world->first_vacancy;
    world->first_vacancy = index;
}

bool weft__sim_grow_events(struct weft__world *world)
{
    size_t used = world->event_capacity, capacity = used ? 2 * used : FIRST_CAPACITY;
    struct event *larger =
        reallocarray(world->events, capacity, sizeof(struct event) + sizeof(struct event_batch));

    if (!larger) {
        world->lacks_memory = true;
        return false;
    }
    world->events = larger;
    world->event_capacity = capacity;
    world->batches =
        memmove(larger + capacity, larger + used, world->batch_count * sizeof(struct event_batch));
    for (size_t index = used; index < capacity; index++)
        vacate(world, index);
    return true;
}

static void sift_up(struct event_batch *heap, size_t place, struct event_batch batch)
{
    for (; place > 0 && precedes(&batch, &heap[(place - 1) / 2]); place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = batch;
}

/* The last batch almost always belongs near the bottom, so the gap sinks all the way first. */
static void remove_first_batch(struct weft__world *world)
{
    struct event_batch *heap = world->batches;
    size_t count = --world->batch_count, gap = 0;

    for (size_t child; (child = 2 * gap + 1) < count; gap = child) {
        child += precedes(&heap[child + 1], &heap[child]) & (child + 1 < count);
        heap[gap] = heap[child];
    }
    sift_up(heap, gap, heap[count]);
}

struct event *weft__sim_add_event(struct weft__world *world, int64_t time)
{
    if (2 * world->event_count >= world->event_capacity && !weft__sim_grow_events(world) &&
        world->event_count == world->event_capacity)
        return NULL;

    uint64_t hash = weft__sim_mix(0, (uint64_t)time) >> (64 - WEFT__SIM_INSTANT_BITS);
    struct event *latest = &world->events[world->latest_events[hash]];
    size_t index = world->first_vacancy;

    if (latest->time == time)
        latest->next = index;
    else
        sift_up(world->batches, world->batch_count++,
                (struct event_batch){time, world->batches_made++, index});
    world->latest_events[hash] = index;
    world->first_vacancy = world->events[index].next;
    world->events[index].time = time;
    world->events[index].next = NO_EVENT;
    world->event_count++;
    return &world->events[index];
}

struct event weft__sim_take_event(struct weft__world *world)
{
    size_t index = world->batches[0].first;
    struct event event = world->events[index];

    if (event.next == NO_EVENT)
        remove_first_batch(world);
    else
        world->batches[0].first = event.next;
    vacate(world, index);
    world->event_count--;
    return event;
}

/* Polls take no time, so the tasks that two events wake can race only if those events coincide.
 * Instants therefore fall on a grid, which has 8 to 16 points in the range. */
int64_t weft__sim_draw_instant(struct weft__world *world, int64_t start, int64_t least,
                               int64_t most)
{
    if (most <= least)
        return start + least;

    int shift = 63 - __builtin_clzll((uint64_t)(most - least) / 8 | 1);
    int64_t first = (start + least + ((int64_t)1 << shift) - 1) >> shift;
    int64_t last = (start + most) >> shift;

    return (first + weft__random_below(&world->random, (unsigned)(last - first + 1))) << shift;
}
