/* Telling when a lock is worth splitting into stripes.
 *
 * Most scopes and tokens serve one request on one worker, and stripes would cost them more to make
 * than they could save. So each begins with one lock, and splits once that lock has changed hands
 * between threads for about as long as splitting takes. */
#pragma once

#include "task/context.h"

#define WEFT__HANDOVERS_BEFORE_SPLIT 64

/* Under the lock that it describes. Zero is a new one. */
struct weft__contention {
    const struct weft__context *last;
    unsigned handovers;
};

/* Counts the calling thread's use. If the split that it asks for fails, it asks again later. */
static inline bool weft__contention_record(struct weft__contention *contention)
{
    if (weft__likely(contention->last == weft__here))
        return false;
    contention->last = weft__here;
    return ++contention->handovers % WEFT__HANDOVERS_BEFORE_SPLIT == 0;
}
