/* The queue of events, beside a list that is searched for its earliest entry. */
#include "io/drivers/simulated/world.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum {
    EVENTS = 2000
};

/* `times` has the time of each event that was scheduled, or WEFT__NEVER once it is taken. */
static void take_earliest(struct weft__world *world, int64_t *times, size_t count)
{
    size_t earliest = 0;

    for (size_t number = 1; number < count; number++)
        earliest = times[number] < times[earliest] ? number : earliest;
    cr_assert_eq(weft__sim_next_event(world), times[earliest]);

    struct event event = weft__sim_take_event(world);
    cr_assert_eq(event.value, earliest);
    cr_assert_eq(event.time, times[earliest]);
    times[earliest] = WEFT__NEVER;
}

/* With more instants than the hash table has places, one instant gets several batches. */
Test(events, fire_by_time_and_then_in_the_order_of_scheduling)
{
    for (unsigned instants = 1; instants <= 1024; instants *= 4) {
        struct weft__world world = {.random = {instants}};
        int64_t times[EVENTS];

        for (size_t count = 0; count < EVENTS;) {
            times[count] = weft__random_below(&world.random, instants);
            cr_assert(
                weft__sim_schedule(&world, (struct event){.time = times[count], .value = count}));
            count++;
            while (world.event_count > 0 && weft__random_below(&world.random, 3) == 0)
                take_earliest(&world, times, count);
        }
        while (world.event_count > 0)
            take_earliest(&world, times, EVENTS);
        cr_assert_eq(weft__sim_next_event(&world), WEFT__NEVER);
        free(world.events);
    }
}
