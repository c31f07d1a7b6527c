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

    if (weft__likely(weft__region_is_plainly_live(inner)))
        return 0;

    struct weft__region *cancelled = weft__region_find_cancelled(inner);
    return weft__unlikely(cancelled) ? weft__region_tell(inner, cancelled) : 0;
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

/* In a task. Says whether weft_yield_if_due would yield now. */
bool weft__slice_is_spent(struct weft__context *here);
