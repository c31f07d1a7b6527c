/* A small, fast generator (SplitMix64) for scheduling choices. Not for secrets.
 * A state belongs to one thread. */
#pragma once

#include <stdint.h>

#define WEFT__RANDOM_STEP 0x9e3779b97f4a7c15

struct weft__random {
    uint64_t state;
};

/* Any seed will do, zero and consecutive numbers included. */
static inline void weft__random_seed(struct weft__random *random, uint64_t seed)
{
    random->state = seed;
}

static inline uint64_t weft__random_next(struct weft__random *random)
{
    uint64_t mixed = random->state += WEFT__RANDOM_STEP;

    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
}

/* A number in [0, bound), or 0 if bound is 0. Scaling spares a division. */
static inline unsigned weft__random_below(struct weft__random *random, unsigned bound)
{
    return (unsigned)(((weft__random_next(random) >> 32) * bound) >> 32);
}
