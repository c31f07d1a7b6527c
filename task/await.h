/* What the library's own awaitables are written with. Only for code that runs in a task.
 *
 * Every primitive starts with WEFT__CHECKPOINT. One that waits then loops: if its work is done it
 * gives the result; else if it is cancelled and can withdraw, it gives the error; else it suspends.
 * A poll may be spurious, and may come on any worker. */
#pragma once

#include "task/wakeup.h"

#include <weft/waker.h>

static inline int weft__cancel_error_in(struct weft__context *here)
{
    struct weft__region *inner = here->strand->region;

    if (weft__likely(weft__region_is_live_boundary(inner)))
        return 0;

    struct weft__region *cancelled = weft__region_find_cancelled(inner);
    return weft__unlikely(cancelled) ? weft__region_report_error(inner, cancelled) : 0;
}

/* Gives 0, -ECANCELED or -ETIMEDOUT. */
static inline int weft__cancel_error(void)
{
    return weft__cancel_error_in(weft__here);
}

/* Says whether the task must suspend now, and if so arranges that it runs again. */
static inline bool weft__spend_budget(void)
{
    struct weft__context *here = weft__here;

    weft__inject_at_await();
    if (weft__likely(--here->budget >= 0))
        return false;
    if (here->yield == WEFT__NO_YIELD)
        here->yield = WEFT__YIELD_FOR_BUDGET;
    return true;
}

/* Lets others run if this task has done many operations in a row, then returns the cancellation
 * error if there is one. */
#define WEFT__CHECKPOINT()                          \
    do {                                            \
        if (weft__spend_budget())                   \
            WEFT_SUSPEND();                         \
        {                                           \
            int weft__error = weft__cancel_error(); \
            if (weft__unlikely(weft__error))        \
                WEFT_RETURN(weft__error);           \
        }                                           \
    } while (0)

/* The first values of `resume` in a step that is written without the macros. Such a step numbers
 * its own stages from WEFT__STAGE_STARTED. */
enum {
    WEFT__STAGE_NEW,
    WEFT__STAGE_YIELDED,
    WEFT__STAGE_STARTED,
};

/* The budget half of WEFT__CHECKPOINT, for such a step to call until it has started. After true,
 * the step must suspend. An operation yields at most once, because another branch of its task may
 * use up the budget in every poll. */
WEFT__INLINE bool weft__yield_before_start(weft__frame *frame)
{
    if (!weft__spend_budget() || frame->resume != WEFT__STAGE_NEW)
        return false;
    frame->resume = WEFT__STAGE_YIELDED;
    return true;
}

/* Ends a step whose result is an `int`. */
static inline weft__step weft__step_return(weft__frame *frame, int result)
{
    *(int *)weft__frame_result(frame) = result;
    return (weft__step){NULL};
}

/* In a task. Says whether weft_yield_if_due would yield now. */
bool weft__slice_is_spent(struct weft__context *here);
