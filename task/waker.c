/* Waking and cancelling a task, from any thread. A public waker is the task itself. */
#include "base/misuse.h"
#include "task/scheduler.h"
#include "task/task.h"

#include <weft/waker.h>

void weft__task_wake(struct weft__task *task)
{
    if (weft__state_wake(&task->state, 0))
        weft__schedule(task);
}

void weft__task_interrupt(struct weft__task *task)
{
    if (weft__state_wake(&task->state, WEFT__INTERRUPTED))
        weft__schedule(task);
}

void weft__task_cancel(struct weft__task *task, int error)
{
    if (weft__region_cancel(&task->strand.root, error))
        weft__task_interrupt(task);
}

static struct weft__task *task_of(weft_waker *waker)
{
    return (struct weft__task *)(void *)waker;
}

weft_waker *weft_waker_current(void)
{
    struct weft__context *here = weft__task_context();

    return here ? weft_waker_retain((weft_waker *)(void *)here->task) : NULL;
}

weft_waker *weft_waker_retain(weft_waker *waker)
{
    if (waker && weft__fetch_add(&task_of(waker)->state, WEFT__REFERENCE, RELAXED) > INT32_MAX)
        weft__misuse("weft_waker_retain", "too many references to one task; release each waker");
    return waker;
}

void weft_waker_release(weft_waker *waker)
{
    if (waker)
        weft__task_release(task_of(waker));
}

void weft_waker_wake(weft_waker *waker)
{
    if (waker)
        weft__task_wake(task_of(waker));
}
