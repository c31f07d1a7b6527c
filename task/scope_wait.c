/* Waiting on a scope: for all its children, for the next result, or for room. */
#include "task/await.h"
#include "task/join.h"
#include "task/scope.h"

#define PENDING 1

static void prepare(struct weft__scope_waiter *waiter, enum weft__scope_condition condition)
{
    *waiter = (struct weft__scope_waiter){.condition = condition};
    weft__list_init(&waiter->link);
}

/* Unlocks the scope. This waiter may not have used the room or result that it was woken for, so it
 * first wakes the next. */
static void leave(struct weft_scope *scope)
{
    weft__scope_wake_waiters(scope);
    weft__unlock(&scope->lock);
}

/* Gives 0 with the lock held once the condition holds; else the cancellation error, or PENDING. */
static int lock_when_satisfied(struct weft_scope *scope, struct weft__scope_waiter *waiter)
{
    int error = weft__cancel_error();

    weft__lock(&scope->lock);
    if (error || weft__scope_satisfies(scope, waiter->condition)) {
        weft__list_remove(&waiter->link);
        if (error)
            leave(scope);
        return error;
    }
    /* A waiter that was woken but found its condition false goes back to the front. */
    if (!waiter->task) {
        waiter->task = weft__here->task;
        weft__list_append(&scope->waiters[waiter->condition], &waiter->link);
    } else if (weft__list_is_empty(&waiter->link)) {
        weft__list_prepend(&scope->waiters[waiter->condition], &waiter->link);
    }
    weft__unlock(&scope->lock);
    return PENDING;
}

#define WAIT_AND_LOCK(condition)                                                            \
    do {                                                                                    \
        WEFT__CHECKPOINT();                                                                 \
        prepare(&self->waiter, condition);                                                  \
        while ((self->status = lock_when_satisfied(self->scope, &self->waiter)) == PENDING) \
            WEFT_SUSPEND();                                                                 \
        if (self->status < 0)                                                               \
            WEFT_RETURN(self->status);                                                      \
    } while (0)

WEFT_ASYNC_DEFINE(int, weft__scope_join, ((struct weft_scope *, scope)),
                  (int status; struct weft__scope_waiter waiter;))
{
    WEFT_BEGIN;
    WAIT_AND_LOCK(WEFT__SCOPE_EMPTY);
    self->status = self->scope->join_status;
    weft__unlock(&self->scope->lock);
    WEFT_RETURN(self->status);
}

WEFT_ASYNC_DEFINE(int, weft__scope_room, ((struct weft_scope *, scope)),
                  (int status; struct weft__scope_waiter waiter;))
{
    WEFT_BEGIN;
    WAIT_AND_LOCK(WEFT__SCOPE_HAS_ROOM);
    self->status = self->scope->running.cancel_error;
    leave(self->scope);
    WEFT_RETURN(self->status);
}

static int take_result_and_unlock(struct weft_scope *scope, void *result)
{
    struct weft__list *finished = weft__list_take(&scope->finished);

    leave(scope);
    return finished ? weft__join_collect(weft__scope_child(finished), result) : -ECHILD;
}

WEFT_ASYNC_DEFINE(int, weft__scope_next, ((struct weft_scope *, scope), (void *, result)),
                  (int status; struct weft__scope_waiter waiter;))
{
    WEFT_BEGIN;
    WAIT_AND_LOCK(WEFT__SCOPE_RESULT_READY);
    WEFT_RETURN(take_result_and_unlock(self->scope, self->result));
}
