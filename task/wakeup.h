/* A wakeup is a one-shot signal from any thread to one waiting task or thread. The waiter keeps it
 * in its own frame or stack, and may free it the moment that it sees FIRED.
 *
 * A task may be polled spuriously, see FIRED, end and be freed, all before the firing thread's next
 * instruction. That thread must therefore wake the task before it stores FIRED:
 *
 * 1. It stores FIRING.
 * 2. It wakes the task's state word, which may make it the task's owner.
 * 3. It stores FIRED, and does not touch the wakeup again.
 * 4. If it became the owner, it queues the task.
 *
 * A poll between steps 2 and 3 has used up the wake-up but cannot go on yet. It sees FIRING, and
 * wakes its own task so as to be polled again. Holding a reference to the task would also be safe,
 * but would cost two more atomic read-modify-writes.
 *
 * A thread that is not running a task spins briefly, changes WAITING to ASLEEP, and sleeps on the
 * state as a futex. The firing thread exchanges the state for FIRED, and wakes the futex if it was
 * ASLEEP. */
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
    struct weft__task *task; /* NULL if the waiter is a blocked thread */
    WEFT__ATOMIC(uint32_t) state;
    union {
        /* The firing thread may write this first, for the waiter to read afterwards. */
        int32_t status;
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

/* Does steps 1 to 3. Says whether the caller now owns the task, and must schedule it. */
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

/* Fires the wakeup, at most once for each weft__wakeup_init. `extra` is 0 or WEFT__INTERRUPTED. */
void weft__wakeup_fire_with(struct weft__wakeup *wakeup, uint32_t extra);

static inline void weft__wakeup_fire(struct weft__wakeup *wakeup)
{
    weft__wakeup_fire_with(wakeup, 0);
}

/* Fires the wakeup of a waiter whose child has ended. A task is scheduled as a continuation. */
void weft__wakeup_continue(struct weft__wakeup *wakeup);

/* The waiter only. After false a task may suspend, and is sure to be polled again when the wakeup
 * fires. */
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

/* These give the deadline of a thread's blocking wait, and the error for reaching it. A simulation
 * runs blocking jobs on its only thread, where nothing could end such a wait, so there the deadline
 * has always passed. */
static inline int64_t weft__wait_deadline(int64_t timeout)
{
    return weft__is_simulated() ? 0 : weft__clock_after(timeout);
}

static inline int weft__wait_error(int64_t timeout)
{
    return weft__is_simulated() && timeout > 0 ? -ENOTSUP : -ETIMEDOUT;
}

/* Blocks a thread that is not running a task. Returns false at `deadline`, on the real clock, and
 * the caller may then wait again. */
bool weft__wakeup_wait(struct weft__wakeup *wakeup, int64_t deadline);
