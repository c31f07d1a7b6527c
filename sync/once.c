/* Once: a flag, and a mutex that is held while the set-up call runs.
 *
 * 1. A caller that finds the flag set returns at once.
 * 2. Otherwise it locks the mutex, and runs its set-up call if the flag is still clear.
 * 3. It sets the flag unless that call failed, and unlocks. After a failure, the next caller runs
 *    its own set-up call. */
#include "sync/wait.h"

#include <weft/event.h>
#include <weft/lock.h>

struct __attribute__((may_alias)) once {
    weft_mutex mutex;
    WEFT__ATOMIC(bool) is_done;
};

enum {
    LOCKING = WEFT__STAGE_STARTED,
    RUNNING
};

bool weft_once_is_done(const weft_once *once)
{
    /* Pairs with the store in the step. */
    return weft__load(&((const struct once *)(const void *)once)->is_done, ACQUIRE);
}

/* The frame's arguments are the once, then the set-up call. `awaited` is NULL if that call was
 * abandoned. */
weft__step weft__once_step(weft__frame *frame, void *awaited)
{
    weft_once **object = (weft_once **)(void *)(frame + 1);
    struct once *once = WEFT__STATE_OF(struct once, *object);
    weft__outcome outcome = {NULL, awaited};

    if (frame->resume < LOCKING) {
        if (weft__yield_before_start(frame))
            return (weft__step){frame};

        int error = weft__cancel_error();
        if (error || weft_once_is_done(*object))
            return weft__step_return(frame, error);

        __auto_type locking = weft_mutex_lock(&once->mutex);
        frame->resume = LOCKING;
        outcome = weft__call_far(frame, &locking.weft__head);
    }
    if (frame->resume == LOCKING && !outcome.suspended) {
        if (*(int *)outcome.result < 0)
            return weft__step_return(frame, *(int *)outcome.result);
        frame->resume = RUNNING;
        if (!weft_once_is_done(*object))
            outcome = weft__frame_call(frame, weft__wrapper_inner(frame));
    }
    if (outcome.suspended)
        return (weft__step){outcome.suspended};

    int status = outcome.result ? *(int *)outcome.result : -ENOMEM;
    if (status >= 0)
        weft__store(&once->is_done, true, RELEASE);
    weft_mutex_unlock(&once->mutex);
    return weft__step_return(frame, status < 0 ? status : 0);
}
