/* The one way that every channel, lock and event waits, for tasks and for plain threads.
 *
 * An operation is attempted. If it parks, it ends in one of three ways: a peer completes it and
 * fires its verdict; a peer tells it to try again; or it withdraws, which has no effect. A waiter
 * that is too late to withdraw stays for its verdict, so nothing that a peer did is dropped. */
#pragma once

#include "sync/waiters.h"
#include "task/await.h"

/* `request` is whatever names the operation and its object. */
struct weft__wait_methods {
    /* Gives the result, or WEFT__MUST_WAIT. `again` follows WEFT__TRY_AGAIN. */
    int (*attempt)(void *request, struct weft__waiter *waiter, bool again);
    /* Returns false if it is too late. */
    bool (*withdraw)(void *request, struct weft__waiter *waiter);
    /* Optional. Stands in for the attempt of a cancelled task that was told to try again. */
    void (*decline)(void *request);
    /* Optional. Gives the result of an operation that a peer has completed. */
    int (*finish)(void *request);
};

/* A task's waiter lies over its frame's result, which is written only when the waiter is done with.
 * That makes the common frames fit a task's first segment. The `int` and its padding hold the
 * waiter's first pointer, and these are the locals that the rest needs. */
#define WEFT__WAITER_WORDS \
    ((sizeof(struct weft__waiter) - sizeof(void *) + sizeof(uint64_t) - 1) / sizeof(uint64_t))
#define WEFT__WAITER_LOCALS (uint64_t rest_of_waiter[WEFT__WAITER_WORDS];)

/* The whole body of an awaitable with an `int` result and those locals. The line marks the frame as
 * the library's in dumps. */
#define WEFT__WAIT(methods, request)    \
    self->weft__header.line = __LINE__; \
    return weft__wait_step(&self->weft__header, &self->weft__result, methods, request)

enum {
    WEFT__WAIT_PARKED = WEFT__STAGE_STARTED
};

static inline weft__step weft__wait_end(weft__frame *frame, void *result, int status)
{
    if (status == WEFT__MUST_WAIT) {
        frame->resume = WEFT__WAIT_PARKED;
        return (weft__step){frame};
    }
    memcpy(result, &status, sizeof status);
    return (weft__step){NULL};
}

/* Says whether this is a first poll that needs no yield, no claim and no cancellation. If so, the
 * caller may do without weft__wait_step, and spends the budget itself. */
static inline bool weft__wait_allows_fast_path(const weft__frame *frame, struct weft__context *here)
{
    return weft__likely(frame->resume == WEFT__STAGE_NEW && here->budget > 0 &&
                        here->strand->root.role != WEFT__ROLE_BRANCH &&
                        !weft__region_find_cancelled(here->strand->region));
}

/* The verdict of a waiter that has been fired. */
WEFT__INLINE int weft__wait_status(const struct weft__wait_methods *methods, void *request,
                                   const struct weft__waiter *waiter)
{
    weft__note_read(&waiter->wakeup.status);
    return methods->finish && waiter->wakeup.status == 0 ? methods->finish(request)
                                                         : waiter->wakeup.status;
}

/* A parked task's poll, unless it finds a final verdict. Gives the result, or WEFT__MUST_WAIT. */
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

/* For a plain thread. Also gives -ETIMEDOUT, and -EDEADLK on a worker. */
int weft__wait_blocking(const struct weft__wait_methods *methods, void *request, int64_t timeout);

/* Gives the state that a public struct of opaque words stands for. */
#define WEFT__STATE_OF(type, object)                                                    \
    ({                                                                                  \
        _Static_assert(sizeof(type) <= sizeof *(object), "programs fix this size");     \
        _Static_assert(_Alignof(type) <= __alignof__(*(object)), "and this alignment"); \
        (type *)(void *)(object);                                                       \
    })
