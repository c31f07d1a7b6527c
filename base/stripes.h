/* Spreads threads that are not workers over several copies of what they would otherwise share.
 *
 * Each thread is given the next stripe in turn when it first asks, and keeps it. Two threads may
 * have the same one, so a stripe is still locked or updated atomically, but its cache line seldom
 * has to move. Data of each thread's own would save that atomic step, at the price of a destructor
 * that runs at the thread's exit, when the runtime or the whole library may be gone. */
#pragma once

#include "base/atomics.h"
#include "base/hints.h"

#ifndef WEFT__STRIPES
#define WEFT__STRIPES 64 /* a power of two */
#endif

/* The calling thread's stripe plus one, or 0 until it has asked. */
extern __thread unsigned weft__own_stripe __attribute__((tls_model("initial-exec")));

WEFT__COLD unsigned weft__next_stripe(void);

/* The calling thread's stripe, below WEFT__STRIPES. */
static inline unsigned weft__stripe(void)
{
    if (weft__unlikely(weft__own_stripe == 0))
        weft__own_stripe = weft__next_stripe() + 1;
    return weft__own_stripe - 1;
}

/* A count that many threads raise and few read. Zero is zero, and open. */
struct weft__striped_count {
    struct {
        _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(uint64_t) value;
    } stripes[WEFT__STRIPES];
};

#define WEFT__COUNT_CLOSED ((uint64_t)1 << 63)

/* Adds one, even if the count is closed. */
static inline void weft__striped_add(struct weft__striped_count *count)
{
    /* Pairs with the loads in weft__striped_sum. */
    weft__fetch_add(&count->stripes[weft__stripe()].value, 1, RELEASE);
}

/* Adds one unless the count is closed, and returns whether it did. It orders nothing else. */
static inline bool weft__striped_add_if_open(struct weft__striped_count *count)
{
    uint64_t *value = &count->stripes[weft__stripe()].value;
    uint64_t seen = weft__load(value, RELAXED);

    do {
        if (seen & WEFT__COUNT_CLOSED)
            return false;
    } while (!weft__cas(value, &seen, seen + 1, RELAXED, RELAXED));
    return true;
}

/* The caller's later sums include every weft__striped_add_if_open that will ever succeed. */
static inline void weft__striped_close(struct weft__striped_count *count)
{
    for (unsigned i = 0; i < WEFT__STRIPES; i++)
        weft__fetch_or(&count->stripes[i].value, WEFT__COUNT_CLOSED, RELAXED);
}

/* Includes every addition that happened before the call. */
static inline uint64_t weft__striped_sum(const struct weft__striped_count *count)
{
    uint64_t sum = 0;

    /* Pairs with weft__striped_add, so the caller sees what came before each one it counts. */
    for (unsigned i = 0; i < WEFT__STRIPES; i++)
        sum += weft__load(&count->stripes[i].value, ACQUIRE) & ~WEFT__COUNT_CLOSED;
    return sum;
}
