/* Awaiting an operation. Everything here runs in the operation's task.
 *
 * WEFT__PERFORM takes these steps:
 *
 * 1. weft__operation_start checks the task's cancellation, the handle's id and the handle's owner,
 *    and then calls the driver's `submit`.
 * 2. If the driver has the result at once, the task pays for it from its budget, and goes on
 *    without suspending unless the budget is spent.
 * 3. Otherwise the task suspends, and calls weft__operation_poll each time that it wakes.
 * 4. If the task was cancelled or the handle closed, the poll calls the driver's `cancel` once. The
 *    task goes on waiting, because the driver may still be using the operation's memory.
 * 5. The driver fires `completed`. If it has set `must_resubmit`, the poll submits the operation to
 *    the driver of the task's present worker, and the task returns to step 3. If not, the operation
 *    has its result. */
#pragma once

#include "io/core/operation.h"
#include "task/await.h"

/* Submits `operation` on `io`, which is empty for an opcode without a handle. Says whether the
 * operation already has its result; if so, the caller must next call weft__operation_charge_budget.
 * If either gives false, the task must suspend, and call weft__operation_poll after each wake-up
 * until that gives true. */
bool weft__operation_start(struct weft__operation *operation, weft_io io);

/* Charges the task's budget for an operation that had its result at once, and says whether the task
 * may go on without yielding. The task yields after the operation and not before it, so that a
 * deadline which passes during the yield cannot fail an operation that was ready. */
bool weft__operation_charge_budget(struct weft__operation *operation);

bool weft__operation_poll_slowly(struct weft__operation *operation);

/* Says whether the operation has its result. If the task was cancelled meanwhile, this tells the
 * driver. */
static inline bool weft__operation_poll(struct weft__operation *operation)
{
    /* Pairs with the last store of weft__wakeup_fire_with. */
    return weft__likely(weft__load(&operation->completed.state, ACQUIRE) == WEFT__WAKEUP_FIRED &&
                        !operation->cancel_errno && !operation->must_resubmit) ||
           weft__operation_poll_slowly(operation);
}

/* Cancels a pending operation although its task is not cancelled. */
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

/* Ends the body of an awaitable that consists of one operation, given as designated initialisers.
 * The awaitable must have a local named `operation`. */
#define WEFT__RETURN_PERFORMED(io, ...)                      \
    self->operation = (struct weft__operation){__VA_ARGS__}; \
    WEFT__PERFORM(&self->operation, io);                     \
    WEFT_RETURN((__typeof__(self->weft__result))self->operation.result)

/* Like weft__operation_start, but it submits even if the task is cancelled. */
bool weft__operation_submit(struct weft__operation *operation, weft_io io);
