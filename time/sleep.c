/* Sleeping, and intervals. */
#include "base/sized.h"
#include "task/await.h"
#include "task/timer.h"

#include <weft/time.h>

/* Polls a sleep, and says whether it is over. If so, its result is stored and its timer is no
 * longer running. */
static bool has_ended(struct weft__timer *timer, int *result)
{
    if (weft__wakeup_fired(&timer->wakeup)) {
        *result = 0;
        return true;
    }
    if ((*result = weft__cancel_error()))
        weft__timer_stop(timer);
    return *result != 0;
}

#define SLEEP_UNTIL(instant)                                   \
    do {                                                       \
        WEFT__CHECKPOINT();                                    \
        self->timer.deadline = (instant);                      \
        weft__timer_start(weft__here, &self->timer, false);    \
        do                                                     \
            WEFT_SUSPEND();                                    \
        while (!has_ended(&self->timer, &self->weft__result)); \
        WEFT_RETURN(self->weft__result);                       \
    } while (0)

/* The two sleeps share a macro instead of one awaiting the other, so that a sleeping task fits in
 * one small block. */
WEFT_ASYNC_DEFINE(int, weft_sleep, ((weft_time, duration)), (struct weft__timer timer;))
{
    WEFT_BEGIN;
    SLEEP_UNTIL(weft_after(self->duration));
}

WEFT_ASYNC_DEFINE(int, weft_sleep_until, ((weft_time, instant)), (struct weft__timer timer;))
{
    WEFT_BEGIN;
    SLEEP_UNTIL(self->instant);
}

static weft_time next_tick(const weft_interval *interval, weft_time now)
{
    weft_time on_schedule = weft__later(interval->next, interval->period);

    if (on_schedule > now || interval->missed == WEFT_MISSED_BURST)
        return on_schedule;
    if (interval->missed == WEFT_MISSED_DELAY)
        return weft__later(now, interval->period);
    return weft__later(now, interval->period - (now - interval->next) % interval->period);
}

WEFT_ASYNC_DEFINE(int, weft_tick, ((weft_interval *, interval)), ())
{
    weft_interval *interval = self->interval;

    WEFT_BEGIN;
    if (interval->period <= 0 || interval->next < 0 || interval->missed > WEFT_MISSED_DELAY ||
        WEFT__HAS_UNKNOWN_FIELDS(interval))
        WEFT_RETURN(-EINVAL);
    if (interval->next == 0)
        interval->next = weft_after(interval->period);
    WEFT_TRY(weft_sleep_until(interval->next));
    interval->next = next_tick(interval, weft_now());
    WEFT_RETURN(0);
}
