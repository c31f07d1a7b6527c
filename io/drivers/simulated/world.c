/* The queue of events, and drawing their times. */
#include "io/drivers/simulated/world.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 64
};

static bool precedes(const struct event *first, const struct event *second)
{
    return first->time != second->time ? first->time < second->time : first->order < second->order;
}

bool weft__sim_grow_events(struct weft__world *world)
{
    size_t capacity = world->event_capacity ? 2 * world->event_capacity : FIRST_CAPACITY;
    struct event *larger = reallocarray(world->events, capacity, sizeof *larger);

    if (!larger) {
        world->lacks_memory = true;
        return false;
    }
    world->events = larger;
    world->event_capacity = capacity;
    return true;
}

static void sift_up(struct event *events, size_t place, const struct event *event)
{
    for (; place > 0 && precedes(event, &events[(place - 1) / 2]); place = (place - 1) / 2)
        events[place] = events[(place - 1) / 2];
    events[place] = *event;
}

bool weft__sim_schedule(struct weft__world *world, struct event event)
{
    if (2 * world->event_count >= world->event_capacity && !weft__sim_grow_events(world) &&
        world->event_count == world->event_capacity)
        return false;
    event.order = world->events_made++;
    sift_up(world->events, world->event_count++, &event);
    return true;
}

/* The last event almost always belongs near the bottom, so the gap sinks all the way first. */
struct event weft__sim_take_event(struct weft__world *world)
{
    struct event *events = world->events, first = events[0];
    size_t count = --world->event_count, gap = 0;

    for (size_t child; (child = 2 * gap + 1) < count; gap = child) {
        child += precedes(&events[child + 1], &events[child]) & (child + 1 < count);
        events[gap] = events[child];
    }
    sift_up(events, gap, &events[count]);
    return first;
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
