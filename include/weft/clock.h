/** @file
 * Instants and durations.
 */
#pragma once

#include <weft/detail/preprocessor.h>

WEFT__BEGIN_DECLS

/** Nanoseconds: a duration, or an instant on the clock of weft_now(). */
typedef int64_t weft_time;

/** A duration that never passes, or an instant that never comes. */
#define WEFT_FOREVER INT64_MAX
/** A duration in microseconds. */
#define WEFT_US(count) ((weft_time)((count) * (weft_time)1000))
/** A duration in milliseconds. */
#define WEFT_MS(count) ((weft_time)((count) * (weft_time)1000000))
/** A duration in seconds. */
#define WEFT_SECONDS(count) ((weft_time)((count) * (weft_time)1000000000))

/** Reads `CLOCK_MONOTONIC`, or the virtual clock in a test runtime's task. Any thread. */
WEFT__API weft_time weft_now(void);

/** Gives the instant `duration` from now, or #WEFT_FOREVER if that is too far off. Any thread. */
WEFT__API weft_time weft_after(weft_time duration);

WEFT__END_DECLS
