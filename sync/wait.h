/* How every channel, lock and event waits, and the place to start reading this folder.
 *
 * Each object has a lock and one or more queues of waiters (waiters.h). Each operation supplies a
 * struct weft__wait_methods, and the same steps then run for a task (weft__wait_step) and for a
 * blocked thread (weft__wait_blocking):
 *
 * 1. A task spends budget and checks for cancellation, as task/await.h describes.
 * 2. The caller attempts the operation. If it cannot complete, the attempt *parks* the caller's
 *    waiter in a queue, under the object's lock.
 * 3. A peer takes the waiter out of the queue, gives it a status, and fires its wakeup. The status
 *    is the operation's result if the peer has completed it. WEFT__TRY_AGAIN sends the waiter back
 *    to step 2 instead.
 * 4. A waiter that is cancelled or times out withdraws: it takes itself out of the queue, and the
 *    operation has had no effect.
 * 5. If a peer has taken it out first, it is too late to withdraw. The waiter then stays for its
 *    status, so nothing that the peer did for it is lost. */
#pragma once

#include "sync/waiters.h"
#include "task/await.h"

/* `request` describes the operation and its object, in a type that the methods choose. */
struct weft__wait_methods {
    /* Gives the result, or parks the waiter and gives WEFT__MUST_WAIT. `again` is true after
     * WEFT__TRY_AGAIN. */
    int (*attempt)(void *request, struct weft__waiter *waiter, bool again);
    /* Takes the waiter out of its queue. Returns false if a peer has done so already. */
    bool (*withdraw)(void *request, struct weft__waiter *waiter);
    /* Optional. A task that gets WEFT__TRY_AGAIN but is cancelled calls this instead of `attempt`,
     * to pass its turn to another waiter. */
    void (*decline)(void *request);
    /* Optional. Gives the result of an operation that a peer has completed. */
    int (*finish)(void *request);
};

/* A task's waiter overlaps its frame's result, which is written only after the wait. That lets the
 * common frames fit in a task's own block. The `int` result and its padding hold the waiter's first
 * pointer, and these locals reserve room for the rest. */
#define WEFT__WAITER_WORDS \
    ((sizeof(struct weft__waiter) - sizeof(void *) + sizeof(uint64_t) - 1) / sizeof(uint64_t))
#define WEFT__WAITER_LOCALS (uint64_t rest_of_waiter[WEFT__WAITER_WORDS];)

/* The whole body of an awaitable that has an `int` result and WEFT__WAITER_LOCALS. Setting the line
 * marks the frame as the library's in dumps. */
#define WEFT__WAIT(methods, request)    \
    self->weft__header.line = __LINE__; \
    return weft__wait_step(&self->weft__header, &self->weft__result, methods, request)

enum {
    WEFT__WAIT_PARKED = WEFT__STAGE_STARTED
};

/* Suspends the frame for WEFT__MUST_WAIT, and otherwise ends it with `status` as its result. */
static inline weft__step weft__wait_end(weft__frame *frame, void *result, int status)
{
    if (status == WEFT__MUST_WAIT) {
        frame->resume = WEFT__WAIT_PARKED;
        return (weft__step){frame};
    }
    memcpy(result, &status, sizeof status);
    return (weft__step){NULL};
}

/* Says whether this is the operation's first poll, with budget left, outside a select's branch, and
 * not cancelled. If so, the caller may skip weft__wait_step, and spends the budget itself. */
static inline bool weft__wait_allows_fast_path(const weft__frame *frame, struct weft__context *here)
{
    return weft__likely(frame->resume == WEFT__STAGE_NEW && here->budget > 0 &&
                        here->strand->root.role != WEFT__ROLE_BRANCH &&
                        !weft__region_find_cancelled(here->strand->region));
}

/* Gives the result, or WEFT__TRY_AGAIN, for a waiter that has been fired. */
WEFT__INLINE int weft__wait_status(const struct weft__wait_methods *methods, void *request,
                                   const struct weft__waiter *waiter)
{
    weft__note_read(&waiter->wakeup.status);
    return methods->finish && waiter->wakeup.status == 0 ? methods->finish(request)
                                                         : waiter->wakeup.status;
}

/* Polls a parked task whose waiter has not been fired, or has WEFT__TRY_AGAIN. Gives the result, or
 * WEFT__MUST_WAIT. */
int weft__wait_resume(const struct weft__wait_methods *methods, void *request,
                      struct weft__waiter *waiter, bool is_fired);

WEFT__INLINE int weft__wait_begin(weft__frame *frame, const struct weft__wait_methods *methods,
                                  void *request, struct weft__waiter *waiter)
{
    struct weft__context *here = weft__here;
    bool is_branch = here->strand->root.role == WEFT__ROLE_BRANCH;
    int error = weft__cancel_error_in(here);

    if (weft__unlikely(error))
        return error;
    weft__wakeup_init(&waiter->wakeup, here->task);
    waiter->claim = weft__unlikely(is_branch) ? weft__claim_of(frame) : NULL;
    return methods->attempt(request, waiter, false);
}

WEFT__INLINE weft__step weft__wait_step(weft__frame *frame, void *result,
                                        const struct weft__wait_methods *methods, void *request)
{
    struct weft__waiter *waiter = result;
    int status;

    if (frame->resume == WEFT__WAIT_PARKED) {
        bool is_fired = weft__wakeup_fired(&waiter->wakeup);

        status = is_fired ? weft__wait_status(methods, request, waiter) : WEFT__TRY_AGAIN;
        if (weft__unlikely(status == WEFT__TRY_AGAIN))
            status = weft__wait_resume(methods, request, waiter, is_fired);
    } else if (weft__yield_before_start(frame)) {
        return (weft__step){frame};
    } else {
        status = weft__wait_begin(frame, methods, request, waiter);
    }
    return weft__wait_end(frame, result, status);
}

/* Blocks the calling thread. Gives the operation's result, -ETIMEDOUT, or -EDEADLK on a worker. */
int weft__wait_blocking(const struct weft__wait_methods *methods, void *request, int64_t timeout);

/* Casts a public struct of opaque words to the private type that it stores. */
#define WEFT__STATE_OF(type, object)                                                    \
    ({                                                                                  \
        _Static_assert(sizeof(type) <= sizeof *(object), "programs fix this size");     \
        _Static_assert(_Alignof(type) <= __alignof__(*(object)), "and this alignment"); \
        (type *)(void *)(object);                                                       \
    })
