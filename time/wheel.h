/* A hierarchical timer wheel. Each worker has one, and `lock` guards it. The worker starts timers
 * and fires them. Any thread may stop a timer, and the monitor fires those of a stuck worker.
 *
 * Time is counted in ticks, and a tick is read as digits in base 64. The wheel has a level for each
 * digit, and a slot for each value of that digit.
 *
 * 1. A new timer goes in the level of the highest digit in which its tick differs from the wheel's
 *    `tick`. So every timer in one level is due before any in the next.
 * 2. Each slot records its earliest tick, and the wheel publishes the earliest of all as
 *    `next_deadline`. So a worker never wakes merely to move timers down a level.
 * 3. When that time has come, weft__wheel_expire advances `tick` to it and empties the first slot.
 *    It fires the timers that are due, and inserts the others again, at lower levels.
 * 4. A timer is fired with the lock held. So weft__timer_stop, once it has the lock, finds the
 *    timer either in its slot or completely fired. */
#pragma once

#include "task/timer.h"

#define WEFT__WHEEL_LEVELS 9
#define WEFT__WHEEL_SLOTS 64
#define WEFT__WHEEL_TICK 4096 /* nanoseconds */

struct weft__wheel_slot {
    struct weft__timer *first;
    uint64_t earliest; /* no later than any of its timers */
};

/* An empty wheel is all zero, except that `next_deadline` is WEFT__NEVER. */
struct weft__wheel {
    WEFT__ATOMIC(int64_t) next_deadline; /* no later than any timer's; written under the lock */
    struct weft__lock lock;
    uint64_t tick;
    uint64_t occupied[WEFT__WHEEL_LEVELS];
    struct weft__wheel_slot slots[WEFT__WHEEL_LEVELS * WEFT__WHEEL_SLOTS];
};

void weft__wheel_init(struct weft__wheel *wheel);

/* Any thread. Gives the time at which the wheel next needs weft__wheel_expire, or WEFT__NEVER. */
static inline int64_t weft__wheel_next(const struct weft__wheel *wheel)
{
    return weft__load(&wheel->next_deadline, RELAXED);
}

/* Gives the exact time to which a virtual clock should jump, since weft__wheel_next is rounded up
 * to a tick. That is the last deadline among the timers that are due then. It gives 0 if there are
 * none, and WEFT__NEVER if they are not all due by `limit`. */
int64_t weft__wheel_exact_next(struct weft__wheel *wheel, int64_t limit);

/* Fires the timers that are due at `now`, earliest first, and gives how many. */
size_t weft__wheel_expire(struct weft__wheel *wheel, int64_t now);

/* Moves every timer to another wheel. This holds both locks, so only one thread of a runtime may do
 * it at a time. */
void weft__wheel_move(struct weft__wheel *from, struct weft__wheel *to);
