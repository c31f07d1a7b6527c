/* The real monotonic clock, in nanoseconds, and arithmetic on it that cannot overflow. */
#pragma once

#include <stdint.h>
#include <time.h>

#define WEFT__NEVER INT64_MAX
#define WEFT__NS_PER_SECOND 1000000000

static inline int64_t weft__read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * WEFT__NS_PER_SECOND + now.tv_nsec;
}

static inline int64_t weft__clock(void)
{
    return weft__read_clock(CLOCK_MONOTONIC);
}

/* Several times cheaper, and a few milliseconds behind. */
static inline int64_t weft__coarse_clock(void)
{
    return weft__read_clock(CLOCK_MONOTONIC_COARSE);
}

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
