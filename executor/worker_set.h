/* A set of worker numbers, one bit for each, that any thread may change.
 *
 * A worker can learn which of 32 peers are parked or stuck by reading one cache line, instead of
 * one for each peer. The set is only a hint and orders no memory, so a thread that acts on it
 * checks the worker itself. */
#pragma once

#include "base/atomics.h"

#define WEFT__MOST_WORKERS 1024
#define WEFT__MOST_SPARES 64

struct weft__worker_set {
    struct {
        _Alignas(WEFT__CACHE_LINE) WEFT__ATOMIC(uint32_t) bits;
    } words[(WEFT__MOST_WORKERS + WEFT__MOST_SPARES) / 32];
};

static inline void weft__set_add(struct weft__worker_set *set, unsigned number)
{
    weft__fetch_or(&set->words[number / 32].bits, 1U << number % 32, RELAXED);
}

static inline void weft__set_remove(struct weft__worker_set *set, unsigned number)
{
    weft__fetch_and(&set->words[number / 32].bits, ~(1U << number % 32), RELAXED);
}

static inline bool weft__set_has(const struct weft__worker_set *set, unsigned number)
{
    return weft__load(&set->words[number / 32].bits, RELAXED) >> number % 32 & 1;
}

/* Returns the lowest member from `first` on, or a number that is at least `end`. */
static inline unsigned weft__set_next(const struct weft__worker_set *set, unsigned first,
                                      unsigned end)
{
    for (; first < end; first = (first | 31) + 1) {
        uint32_t rest = weft__load(&set->words[first / 32].bits, RELAXED) >> first % 32;

        if (rest)
            return first + (unsigned)__builtin_ctz(rest);
    }
    return end;
}

#define WEFT__FOR_EACH_IN_SET(number, set, end)                         \
    for (unsigned number = weft__set_next(set, 0, end); number < (end); \
         number = weft__set_next(set, number + 1, end))
