/* All that tasks ask of the scheduler and of timers. The executor and time folders define it. */
#pragma once

#include "task/wakeup.h"

/* Any thread. Queues a woken task that the caller owns. Never allocates or fails. */
void weft__schedule(struct weft__task *task);

/* On a worker. Gives a new task a home: this worker, or with `place` the lighter of two. It is not
 * queued yet. */
void weft__schedule_assign(struct weft__context *here, struct weft__task *task, bool place);

/* On a worker. Queues a new task that has its home. */
void weft__schedule_new(struct weft__context *here, struct weft__task *task);

/* On a worker, after it has put a call in `here->forks`. */
void weft__schedule_fork(struct weft__context *here);

/* Any thread. Says that a task has ended off the workers, in case a shutdown waits for it. */
void weft__schedule_progress(struct weft__host *host);

/* Lives in a frame. From its start until it fires or is stopped, its wheel's lock guards it. */
struct weft__timer {
    struct weft__timer *next, **from;
    int64_t deadline;
    WEFT__ATOMIC(struct weft__wheel *) wheel;
    struct weft__wakeup wakeup; /* the wheel uses its `tag` */
};

/* A region that its timer cancels with -ETIMEDOUT. */
struct weft__timed_region {
    struct weft__region region;
    struct weft__timer timer;
};

/* In a task. Fires `timer->wakeup` at `timer->deadline`. `times_region` says that the timer is in a
 * struct weft__timed_region. */
void weft__timer_start(struct weft__context *here, struct weft__timer *timer, bool times_region);

/* In the same task, on any worker. Afterwards nothing else touches the timer. */
void weft__timer_stop(struct weft__timer *timer);
