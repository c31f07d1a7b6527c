/* The program's random numbers. */
#include "task/context.h"

#include <weft/random.h>

uint64_t weft_random(void)
{
    static __thread struct weft__random own;

    if (weft__here && weft__here->shared->has_virtual_time) {
        /* A test runtime's jobs draw from threads of their own. */
        struct weft__random seeded = {
            weft__fetch_add(&weft__here->shared->seeded_draws, WEFT__RANDOM_STEP, RELAXED)};

        return weft__random_next(&seeded);
    }
    if (own.state == 0) {
        struct weft__random time = {(uint64_t)weft__clock()};

        weft__random_seed(&own, weft__random_next(&time) ^ (uintptr_t)&own);
    }
    return weft__random_next(&own);
}

uint64_t weft_random_below(uint64_t bound)
{
    if (bound == 0)
        return 0;
    /* The lowest draws would favour the small numbers, so they are thrown away. */
    for (uint64_t lowest = -bound % bound;;) {
        uint64_t drawn = weft_random();

        if (drawn >= lowest)
            return drawn % bound;
    }
}
