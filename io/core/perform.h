/* Awaiting an operation. Everything here runs in the operation's task. */
#pragma once

#include "io/core/operation.h"
#include "task/await.h"

/* Submits `operation` on `io`, which is empty for an opcode without a handle. Says whether it has
 * its result, and then the caller must ask weft__operation_charge_budget. If either says no, the
 * task must suspend, and then call weft__operation_poll until that is true. */
bool weft__operation_start(struct weft__operation *operation, weft_io io);

/* Charges the task's budget for an operation that had its result at once. The task yields after the
 * operation, not before it, so that a deadline which passes meanwhile cannot fail what was ready.
 */
bool weft__operation_charge_budget(struct weft__operation *operation);

bool weft__operation_poll_slowly(struct weft__operation *operation);

/* Says whether it has its result. It tells the driver if the task was cancelled meanwhile. */
static inline bool weft__operation_poll(struct weft__operation *operation)
{
    /* Pairs with the last store of weft__wakeup_fire_with. */
    return weft__likely(weft__load(&operation->completed.state, ACQUIRE) == WEFT__WAKEUP_FIRED &&
                        !operation->must_resubmit) ||
           weft__operation_poll_slowly(operation);
}

/* Cancels an operation that has not completed, for a reason that is the caller's own. */
void weft__operation_cancel(struct weft__operation *operation, int error);

/* In an async function, performs `*operation` on `io`. Afterwards `result` holds the driver's
 * result; or -EBADF, -EXDEV, the cancellation error, or -ECANCELED if the handle was closed
 * meanwhile. It is a macro so that an I/O call takes one frame. */
#define WEFT__PERFORM(operation, io)                                                              \
    do {                                                                                          \
        if (!weft__operation_start(operation, io) || !weft__operation_charge_budget(operation)) { \
            do                                                                                    \
                WEFT_SUSPEND();                                                                   \
            while (!weft__operation_poll(operation));                                             \
        }                                                                                         \
    } while (0)

/* The rest of the body of an awaitable that is one operation, which designated initialisers give.
 * The awaitable has a local `operation`. */
#define WEFT__RETURN_PERFORMED(io, ...)                      \
    self->operation = (struct weft__operation){__VA_ARGS__}; \
    WEFT__PERFORM(&self->operation, io);                     \
    WEFT_RETURN((__typeof__(self->weft__result))self->operation.result)

/* Like weft__operation_start, but it submits even if the task is cancelled. */
bool weft__operation_submit(struct weft__operation *operation, weft_io io);
