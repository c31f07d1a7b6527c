/* Firing a wakeup, and blocking a thread until one fires. */
#include "task/wakeup.h"

#include "base/futex.h"

#ifndef WEFT__WAKEUP_SPINS
#define WEFT__WAKEUP_SPINS 100 /* far cheaper than the sleep that they may save */
#endif

void weft__wakeup_fire_with(struct weft__wakeup *wakeup, uint32_t extra)
{
    if (wakeup->task) {
        weft__wakeup_fire_task(wakeup, extra);
        return;
    }
    /* Pairs with the waiter's load. A futex wake is harmless on memory that has gone. */
    if (weft__exchange(&wakeup->state, WEFT__WAKEUP_FIRED, RELEASE) == WEFT__WAKEUP_ASLEEP)
        weft__futex_wake(&wakeup->state, 1);
}

void weft__wakeup_continue(struct weft__wakeup *wakeup)
{
    struct weft__task *task = wakeup->task;

    if (!task)
        weft__wakeup_fire(wakeup);
    else if (weft__wakeup_take_task(wakeup, task, 0))
        weft__schedule_continuation(task);
}

bool weft__wakeup_wait(struct weft__wakeup *wakeup, int64_t deadline)
{
    for (unsigned spins = WEFT__WAKEUP_SPINS; spins > 0 && !weft__wakeup_fired(wakeup); spins--)
        weft__spin_hint();

    uint32_t waiting = WEFT__WAKEUP_WAITING;
    weft__cas(&wakeup->state, &waiting, WEFT__WAKEUP_ASLEEP, RELAXED, RELAXED);
    while (!weft__wakeup_fired(wakeup)) {
        if (!weft__futex_wait(&wakeup->state, WEFT__WAKEUP_ASLEEP, (uint64_t)deadline))
            return weft__wakeup_fired(wakeup);
    }
    return true;
}
