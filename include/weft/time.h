/** @file
 * Sleeping and intervals. Time-outs are in cancel.h.
 */
#pragma once

#include <weft/async.h>
#include <weft/clock.h>

WEFT__BEGIN_DECLS

/** Awaitable: waits for at least `duration`. Gives 0, or the cancellation error. */
WEFT__AWAITABLE(int, weft_sleep, ((weft_time, duration)));

/** Awaitable: waits until `instant`. Gives 0, or the cancellation error. */
WEFT__AWAITABLE(int, weft_sleep_until, ((weft_time, instant)));

/** What an interval does about ticks that passed while nobody waited. */
typedef enum weft_missed_tick {
    WEFT_MISSED_SKIP,  /**< Give one late tick, then return to the original schedule. */
    WEFT_MISSED_BURST, /**< Give every missed tick at once. */
    WEFT_MISSED_DELAY, /**< Give one late tick, and start the schedule again from it. */
} weft_missed_tick;

/** A schedule of ticks that does not drift. Fill it with designated initialisers. */
typedef struct weft_interval {
    weft_time period;        /**< The time between ticks. */
    weft_time next;          /**< The next tick. Default: one period after the first wait. */
    weft_missed_tick missed; /**< Default: #WEFT_MISSED_SKIP. */
    uint32_t reserved[3];    /**< Must be zero. */
} weft_interval;

/** Awaitable: waits for the next tick. Gives 0, `-EINVAL` for a period that is not positive or an
 * unknown `missed`, or the cancellation error, in which case the tick is not used up. */
WEFT__AWAITABLE(int, weft_tick, ((weft_interval *, interval)));

WEFT__END_DECLS
