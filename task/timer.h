/* All that tasks ask of timers. The time folder defines it. */
#pragma once

#include "task/wakeup.h"

/* A timer lives in its task's frame. From its start until it fires or is stopped, its wheel's lock
 * guards it. */
struct weft__timer {
    struct weft__timer *next, **from;
    int64_t deadline;
    WEFT__ATOMIC(struct weft__wheel *) wheel;
    struct weft__wakeup wakeup;
};

/* A region that its timer cancels with -ETIMEDOUT. */
struct weft__timed_region {
    struct weft__region region;
    struct weft__timer timer;
};

/* In a task. Fires `timer->wakeup` at `timer->deadline`. `cancels_region` says that the timer is in
 * a struct weft__timed_region. */
void weft__timer_start(struct weft__context *here, struct weft__timer *timer, bool cancels_region);

/* In the same task, on any worker. Afterwards nothing else touches the timer. */
void weft__timer_stop(struct weft__timer *timer);
