/* A one-shot hand-over from any thread to a waiting task or thread, which keeps it in its frame.
 *
 * The waiter may free both the wakeup and itself the moment it sees FIRED, and it may look at any
 * time, since polls can be spurious. So the task is woken first and FIRED is stored after. FIRING
 * covers the gap: a waiter that sees it arranges its own next poll. This spares the two atomic
 * steps that holding a reference to the task would cost. */
#pragma once

#include "task/scheduler.h"
#include "task/task.h"

enum {
    WEFT__WAKEUP_WAITING,
    WEFT__WAKEUP_ASLEEP,
    WEFT__WAKEUP_FIRING,
    WEFT__WAKEUP_FIRED
};

struct weft__wakeup {
    struct weft__task *task; /* NULL for a plain thread */
    WEFT__ATOMIC(uint32_t) state;
    union {
        int32_t
            status; /* the firing thread may write it first, for the waiter to read afterwards */
        /* A timer has no status, and a region's frame has no room for these beside the wakeup. */
        struct {
            uint16_t slot; /* in the wheel, under its lock */
            bool cancels_region;
        } timer;
    };
};

static inline void weft__wakeup_init(struct weft__wakeup *wakeup, struct weft__task *task)
{
    wakeup->task = task;
    weft__store(&wakeup->state, WEFT__WAKEUP_WAITING, RELAXED);
}

/* For a waiter that is a task. Says whether the caller now owns that task, and must schedule it. */
static inline bool weft__wakeup_take_task(struct weft__wakeup *wakeup, struct weft__task *task,
                                          uint32_t extra)
{
    /* The wake below releases this to the poll that it causes. */
    weft__store(&wakeup->state, WEFT__WAKEUP_FIRING, RELAXED);
    bool owned = weft__state_wake(&task->state, extra);
    /* Pairs with weft__wakeup_fired. */
    weft__store(&wakeup->state, WEFT__WAKEUP_FIRED, RELEASE);
    return owned;
}

/* weft__wakeup_fire_with, for a waiter that is known to be a task. */
static inline void weft__wakeup_fire_task(struct weft__wakeup *wakeup, uint32_t extra)
{
    struct weft__task *task = wakeup->task;

    if (weft__wakeup_take_task(wakeup, task, extra))
        weft__schedule(task);
}

/* Once for each init. `extra` is 0 or WEFT__INTERRUPTED. */
void weft__wakeup_fire_with(struct weft__wakeup *wakeup, uint32_t extra);

static inline void weft__wakeup_fire(struct weft__wakeup *wakeup)
{
    weft__wakeup_fire_with(wakeup, 0);
}

/* The same, when what it waited for is the end of its child. */
void weft__wakeup_continue(struct weft__wakeup *wakeup);

/* The waiter only. After false a task may suspend, and is sure to be polled again. */
static inline bool weft__wakeup_fired(struct weft__wakeup *wakeup)
{
    /* Pairs with the last store of weft__wakeup_take_task. */
    uint32_t state = weft__load(&wakeup->state, ACQUIRE);

    if (weft__unlikely(state == WEFT__WAKEUP_FIRING)) {
        weft__spin_hint();
        weft__task_wake(wakeup->task);
    }
    return state == WEFT__WAKEUP_FIRED;
}

/* A simulation runs its jobs on its one thread, so nothing could end a job's wait. Such a wait ends
 * at once, and these two give any wait's deadline and its error at that deadline. */
static inline int64_t weft__wait_deadline(int64_t timeout)
{
    return weft__is_simulated() ? 0 : weft__clock_after(timeout);
}

static inline int weft__wait_error(int64_t timeout)
{
    return weft__is_simulated() && timeout > 0 ? -ENOTSUP : -ETIMEDOUT;
}

/* A plain thread only. Returns false at `deadline`, on the real clock; it may then wait again. */
bool weft__wakeup_wait(struct weft__wakeup *wakeup, int64_t deadline);
