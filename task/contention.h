/* Deciding when a lock is worth splitting into stripes.
 *
 * Most scopes and tokens serve one request on one worker, where stripes would cost more to make
 * than they could save. So each begins with one lock, and splits once that lock has moved between
 * threads often enough to have cost about as much as a split. */
#pragma once

#include "task/context.h"

#define WEFT__HANDOVERS_BEFORE_SPLIT 64

/* The lock that it describes guards it. It starts as zero. */
struct weft__contention {
    const struct weft__context *last;
    unsigned handovers;
};

/* Records that the calling thread has the lock, and says whether to split now. If that split fails,
 * a later call asks again. */
static inline bool weft__contention_record(struct weft__contention *contention)
{
    if (weft__likely(contention->last == weft__here))
        return false;
    contention->last = weft__here;
    return ++contention->handovers % WEFT__HANDOVERS_BEFORE_SPLIT == 0;
}
