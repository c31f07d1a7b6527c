/* The real monotonic clock, in nanoseconds, and arithmetic on it that cannot overflow. */
#pragma once

/* This defines weft__clock(), and weft__coarse_clock(), which is several times cheaper and a few
 * milliseconds behind. */
#include "base/platform.h"

#include <stdint.h>
#include <time.h>

#define WEFT__NEVER INT64_MAX
#define WEFT__NS_PER_SECOND 1000000000

/* Saturates at WEFT__NEVER. `instant` is not negative; a negative duration counts as none. */
static inline int64_t weft__later(int64_t instant, int64_t duration)
{
    if (duration <= 0)
        return instant;
    return duration > WEFT__NEVER - instant ? WEFT__NEVER : instant + duration;
}

static inline int64_t weft__clock_after(int64_t duration)
{
    return duration == WEFT__NEVER ? WEFT__NEVER : weft__later(weft__clock(), duration);
}

static inline struct timespec weft__timespec(int64_t nanoseconds)
{
    return (struct timespec){.tv_sec = nanoseconds / WEFT__NS_PER_SECOND,
                             .tv_nsec = nanoseconds % WEFT__NS_PER_SECOND};
}
