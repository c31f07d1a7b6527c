/* A hierarchical timer wheel. Its worker starts and fires timers; any thread may stop one, and a
 * rescuer may fire them. All of that happens under `lock`.
 *
 * A timer sits at the level of the highest digit in which its tick differs from the wheel's. Each
 * slot remembers its earliest tick, so a worker never wakes just to move timers down a level. */
#pragma once

#include "task/timer.h"

#define WEFT__WHEEL_LEVELS 9
#define WEFT__WHEEL_SLOTS 64
#define WEFT__WHEEL_TICK 4096 /* nanoseconds */

struct weft__wheel_slot {
    struct weft__timer *first;
    uint64_t earliest; /* no later than any of its timers */
};

/* Zero is an empty wheel, except for `next_deadline`. */
struct weft__wheel {
    WEFT__ATOMIC(int64_t) next_deadline; /* no later than any timer's; written under the lock */
    struct weft__lock lock;
    uint64_t tick;
    uint64_t occupied[WEFT__WHEEL_LEVELS];
    struct weft__wheel_slot slots[WEFT__WHEEL_LEVELS * WEFT__WHEEL_SLOTS];
};

void weft__wheel_init(struct weft__wheel *wheel);

/* When the wheel next needs weft__wheel_expire, or WEFT__NEVER. */
static inline int64_t weft__wheel_next(const struct weft__wheel *wheel)
{
    return weft__load(&wheel->next_deadline, RELAXED);
}

/* For a virtual clock. Gives the last deadline among the timers that are due at weft__wheel_next,
 * 0 if there are none, or WEFT__NEVER if they are not all due by `limit`. */
int64_t weft__wheel_exact_next(struct weft__wheel *wheel, int64_t limit);

/* Fires the timers that are due at `now`, earliest first, and gives how many. */
size_t weft__wheel_expire(struct weft__wheel *wheel, int64_t now);

/* Moves every timer. One thread at a time may do so among a runtime's wheels. */
void weft__wheel_move(struct weft__wheel *from, struct weft__wheel *to);
