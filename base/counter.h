/* A statistic with one writer at a time, which any thread may read. */
#pragma once

#include "base/atomics.h"

struct weft__counter {
    WEFT__ATOMIC(uint64_t) value;
};

static inline uint64_t weft__counter_read(const struct weft__counter *counter)
{
    return weft__load(&counter->value, RELAXED);
}

static inline void weft__count(struct weft__counter *counter, uint64_t amount)
{
    weft__store(&counter->value, weft__counter_read(counter) + amount, RELAXED);
}
