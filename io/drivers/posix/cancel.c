/* Getting operations out of a reactor early, for a cancellation or a close. */
#include "io/drivers/posix/cancel.h"

#include "io/drivers/posix/reactor.h"

static void release_reservation(struct weft__request *request)
{
    struct weft__handle *handle = weft__operation_of(request)->handle;

    request->next = NULL;
    if (request->is_exclusive) {
        weft__lock(&handle->lock);

        struct weft__reactor *home = weft__load(&request->side->home, RELAXED);
        if (home)
            weft__reactor_lock(home);
        request->side->is_busy = false;
        if (home)
            request->next = weft__reactor_unlock(home);
        weft__unlock(&handle->lock);
    }
    weft__complete(request, request);
}

/* With the reactor's lock held, and `cancel_error` set. Ends the request if no thread is attempting
 * it. Says whether the caller has instead taken it, and must attempt it one last time. */
static bool withdraw(struct weft__request *request)
{
    struct weft__reactor *reactor = request->reactor;
    struct weft__blocking_pools *pool = reactor->base.backend->registry->shared.blocking;

    /* A close can find a request that its task has yet to queue. Admission will then see
     * `cancel_error`, and end it. */
    if (request->state == WEFT__FINISHED || request->state == WEFT__SUBMITTED)
        return false;
    if (request->state == WEFT__RUNNING) {
        reactor->has_ring_cancellations |= request->blocks;
        return false;
    }
    if (request->state == WEFT__OFFLOADED) {
        if (weft__blocking_withdraw_call(pool, &request->call))
            weft__request_fail(request, request->cancel_error);
        return false;
    }

    /* Every request gets at least one attempt, or a select with a busier branch would cancel it
     * every time. A request that meets its deadline gets another, because epoll may hold an event
     * for it that no thread has polled yet. */
    bool may_succeed = request->would_block_count == 0 || request->state == WEFT__RUNNABLE ||
                       request->cancel_error == -ETIMEDOUT;
    weft__request_take(request);
    if (may_succeed && !request->blocks)
        return true;
    weft__request_fail(request, request->cancel_error);
    return false;
}

void weft__posix_cancel(struct weft__operation *operation, int error)
{
    struct weft__request *request = weft__request_of(operation);

    if (operation->opcode == WEFT__OP_RESERVE) {
        release_reservation(request);
        return;
    }
    weft__reactor_lock(request->reactor);
    request->cancel_error = (int16_t)error;

    bool runs = withdraw(request);
    weft__complete(weft__reactor_unlock(request->reactor), NULL);
    if (runs)
        weft__complete(weft__request_run(request), NULL);
}

/* Ends a side's runnable requests. A send that was only waiting for its batch goes to `last_sends`
 * for one attempt, so that a close loses no bytes that an unbatched send would have sent. */
static void end_runnable(struct weft__reactor *home, const struct weft__side *side,
                         struct weft__chain *last_sends)
{
    WEFT__LIST_EACH(link, &home->runnable) {
        struct weft__request *request = weft__request_at(link);

        if (request->side != side)
            continue;
        weft__request_take(request);
        if (weft__is_output(request))
            weft__chain_append(last_sends, request);
        else
            weft__request_fail(request, -ECANCELED);
    }
}

/* With the handle's lock held. Ends the side's requests and evicts it. Gives the requests that its
 * home has finished. */
static struct weft__request *close_side(struct weft__handle *handle, struct weft__side *side,
                                        struct weft__chain *last_sends)
{
    struct weft__reactor *home = weft__load(&side->home, RELAXED);

    if (!home)
        return NULL;
    weft__reactor_lock(home);
    for (struct weft__request *request = weft__side_take_waiters(side), *next; request;
         request = next) {
        next = request->next;
        weft__request_fail(request, -ECANCELED);
    }
    if (side->active > 0)
        end_runnable(home, side, last_sends);
    if (side->active > 0) {
        side->is_closed = true;
        weft__handle_add_reference(handle);
    }
    /* When a file's only descriptor is closed, the kernel removes it from the epoll set. So the
     * eviction can skip its system call unless the program may have a duplicate. */
    if (!(weft__load(&handle->traits, RELAXED) & WEFT__EXPOSED))
        side->is_registered = false;
    weft__side_evict(handle, side);
    return weft__reactor_unlock(home);
}

/* With the handle's lock held. Cancels one of the handle's retainers. Only its own task can end a
 * reservation, so for one of those this wakes the task. */
static void cancel_retainer(struct weft__request *request, struct weft__chain *finished)
{
    struct weft__operation *operation = weft__operation_of(request);

    if (operation->opcode == WEFT__OP_RESERVE) {
        weft__task_wake(operation->completed.task);
        return;
    }
    weft__reactor_lock(request->reactor);
    if (!request->cancel_error) {
        request->cancel_error = -ECANCELED;
        withdraw(request);
    }
    weft__chain_extend(finished, weft__reactor_unlock(request->reactor));
}

void weft__posix_close(struct weft__handle *handle)
{
    struct weft__posix_handle *posix = weft__posix_handle_of(handle);
    struct weft__chain last_sends, finished;

    weft__chain_init(&last_sends);
    weft__chain_init(&finished);
    weft__lock(&handle->lock);
    for (int direction = WEFT__INPUT; direction <= WEFT__OUTPUT; direction++)
        weft__chain_extend(&finished, close_side(handle, &posix->sides[direction], &last_sends));
    WEFT__LIST_EACH(link, &posix->retainers)
        cancel_retainer(WEFT__CONTAINER(link, struct weft__request, retainer_link), &finished);

    weft_io replica = posix->next_replica;
    weft__unlock(&handle->lock);
    for (struct weft__request *request = last_sends.first, *next; request; request = next) {
        next = request->next;
        weft__complete(weft__request_run(request), NULL);
    }
    weft__complete(finished.first, NULL);
    if (replica.id)
        weft_io_close(replica);
}
