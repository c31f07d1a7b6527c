/* Getting an operation into a reactor: step 1 of reactor.h. weft__posix_submit picks one of these
 * paths, from the cheapest:
 *
 *   enqueue                the side's home is here, and the request will wait or join a batch
 *   submit_at_home         the side's home is here, and the task takes the lock itself
 *   submit_through_handle  the side has another home or none, or the request may block
 *   submit_without_side    the request never waits for readiness
 *   reserve                the operation is a reservation
 *
 * Each function that submits says whether the operation already has its result. */
#include "io/drivers/posix/submit.h"

#include "io/drivers/posix/files.h"
#include "io/drivers/posix/reactor.h"
#include "io/drivers/posix/replica.h"
#include "io/drivers/posix/transfers.h"

#include <string.h>

/* The caller read `traits` without a lock, so they may be those of a later handle in the same slot.
 * Admission then rejects the request. */
WEFT__INLINE struct weft__request *init_request(struct weft__reactor *reactor,
                                                struct weft__operation *operation,
                                                struct weft__side *side, unsigned traits)
{
    struct weft__request *request = weft__request_of(operation);

    request->reactor = reactor;
    request->side = side;
    request->traits = (uint16_t)traits;
    request->cancel_error = 0;
    memset(&request->state, 0,
           offsetof(struct weft__request, retainer_link) - offsetof(struct weft__request, state));
    request->is_exclusive = weft__opcode_info_of(operation)->is_exclusive &
                            !operation->is_reserved & (traits & WEFT__STREAM);
    return request;
}

static struct weft__request *begin_request(struct weft__reactor *reactor,
                                           struct weft__operation *operation)
{
    const struct weft__opcode_info *info = weft__opcode_info_of(operation);
    unsigned traits = operation->handle ? weft__load(&operation->handle->traits, RELAXED) : 0;
    unsigned direction = info->names_direction ? operation->direction : info->direction;
    bool may_block = info->blocking != WEFT__NEVER_BLOCKS;
    bool waits = info->waits && (!may_block || traits & WEFT__POLLABLE);
    struct weft__request *request = init_request(
        reactor, operation,
        waits ? &weft__posix_handle_of(operation->handle)->sides[direction] : NULL, traits);

    request->is_exclusive &= waits;
    request->blocks =
        info->blocking == WEFT__ALWAYS_BLOCKS || (may_block && traits & WEFT__BLOCKING);
    return request;
}

/* Only the owner may call this. Says whether the queue had room. */
WEFT__INLINE bool enqueue(struct weft__reactor *reactor, struct weft__request *request)
{
    uint32_t end = weft__load(&reactor->submitted, RELAXED);

    /* Pairs with the release in weft__reactor_lock, which frees the entries that it has read. */
    if (weft__unlikely(end - weft__load(&reactor->admitted, ACQUIRE) == WEFT__SUBMISSION_SLOTS))
        return false;
    weft__note_write(&reactor->submissions[end % WEFT__SUBMISSION_SLOTS]);
    reactor->submissions[end % WEFT__SUBMISSION_SLOTS] = request;
    /* Pairs with the acquire in weft__reactor_lock. */
    weft__store(&reactor->submitted, end + 1, RELEASE);
    return true;
}

/* Says whether the request should wait for the worker's next batch. The io_uring saves time only
 * when several requests share its system call, and waiting costs the task another poll. So the task
 * attempts the request at once, unless another request is queued, another task may submit one, or
 * the send is to be zero-copy. */
WEFT__INLINE bool gains_from_ring(const struct weft__reactor *own,
                                  struct weft__operation *operation)
{
    if (!own->ring || !weft__opcode_info_of(operation)->suits_ring)
        return false;
    if (weft__reactor_has_submissions(own))
        return true;

    const struct weft__worker *worker = weft__worker_of(weft__here);
    return weft__worker_has_queued(worker) || weft__load(&own->due_at, RELAXED) == 0 ||
           weft__suits_zero_copy(operation);
}

/* With the handle's lock held. */
static void retain_handle(struct weft__request *request, struct weft__handle *handle)
{
    request->retains_handle = true;
    weft__handle_add_reference(handle);
    weft__list_append(&weft__posix_handle_of(handle)->retainers, &request->retainer_link);
}

/* With the handle's lock held. Makes `own` the side's home, unless the side has requests at
 * another. Gives the home, with its lock held. `finished` receives the requests that the former
 * home had finished, which the caller must complete. */
static struct weft__reactor *lock_home(struct weft__reactor *own, struct weft__handle *handle,
                                       struct weft__side *side, struct weft__request **finished)
{
    struct weft__reactor *home = weft__load(&side->home, RELAXED);

    *finished = NULL;
    if (home) {
        weft__reactor_lock(home);
        if (home == own || !weft__side_is_idle(side))
            return home;
        weft__side_evict(handle, side);
        *finished = weft__reactor_unlock(home);
    }
    weft__reactor_lock(own);
    weft__store(&side->home, own, RELAXED);
    own->sides++;
    return own;
}

static bool lock_if_open(struct weft__operation *operation)
{
    weft__lock(&operation->handle->lock);
    if (weft__handle_is_open(operation->handle, operation->generation))
        return true;
    weft__unlock(&operation->handle->lock);
    operation->result = -ECANCELED;
    return false;
}

/* With the reactor's lock held. Admits the request, and says whether the caller has taken it and
 * must now attempt it. */
static bool admit_and_take(struct weft__request *request, bool leaves_to_batch)
{
    weft__request_admit(request);
    if (request->state != WEFT__RUNNABLE || request->blocks || leaves_to_batch)
        return false;
    weft__request_take(request);
    return true;
}

static bool run_or_complete(struct weft__request *request, bool runs,
                            struct weft__request *finished)
{
    bool is_done = weft__complete(finished, request);

    return runs ? weft__complete(weft__request_run(request), request) : is_done;
}

/* For a request whose side may have another home, or that must retain its handle. */
static bool submit_through_handle(struct weft__reactor *own, struct weft__request *request)
{
    struct weft__operation *operation = weft__operation_of(request);
    bool suits_batch = gains_from_ring(own, operation);
    struct weft__request *earlier;

    weft__move_to_replica(own, request);
    if (!lock_if_open(operation))
        return true;

    struct weft__handle *handle = operation->handle;
    if (request->blocks)
        retain_handle(request, handle);

    struct weft__reactor *home = request->reactor = lock_home(own, handle, request->side, &earlier);
    bool runs = admit_and_take(request, suits_batch && home == own);
    struct weft__request *finished = weft__reactor_unlock(home);

    weft__unlock(&handle->lock);
    weft__complete(earlier, NULL);
    return run_or_complete(request, runs, finished);
}

/* For a request whose side had its home here a moment ago. If admission finds that the side has
 * moved since, the request takes the slower path. */
static bool submit_at_home(struct weft__reactor *own, struct weft__request *request)
{
    struct weft__operation *operation = weft__operation_of(request);
    bool suits_batch = gains_from_ring(own, operation);

    weft__reactor_lock(own);

    bool runs = admit_and_take(request, suits_batch);
    bool has_moved = request->state == WEFT__FINISHED && operation->must_resubmit;
    bool is_done = run_or_complete(request, runs, weft__reactor_unlock(own));

    if (weft__likely(!has_moved))
        return is_done;
    operation->must_resubmit = false;
    return submit_through_handle(own, begin_request(own, operation));
}

/* Reads, in the task itself, as much as needs no disk. Says whether that finished the operation. */
static bool read_from_memory(struct weft__reactor *own, struct weft__operation *operation)
{
    ssize_t result;

    /* An io_uring reads the page cache for a whole batch in one system call, which is faster. */
    if (!weft__may_read_from_memory(operation) ||
        (weft__request_of(operation)->traits & WEFT__CACHED && gains_from_ring(own, operation)))
        return false;
    do {
        weft__count_system_call(&own->base);
        if ((result = weft__read_from_memory(operation)) == -EAGAIN)
            return false;
    } while (weft__apply_result(operation, result) == WEFT__OUTCOME_RETRY);
    return true;
}

/* For a request that never waits for readiness, such as one on a file or a path. */
static bool submit_without_side(struct weft__reactor *own, struct weft__request *request)
{
    struct weft__operation *operation = weft__operation_of(request);

    if (operation->handle) {
        if (!lock_if_open(operation))
            return true;
        retain_handle(request, operation->handle);
        weft__unlock(&operation->handle->lock);
        if (read_from_memory(own, operation)) {
            request->next = NULL;
            return weft__complete(request, request);
        }
    }
    if (own->ring && weft__opcode_info_of(operation)->suits_ring && enqueue(own, request))
        return false;
    weft__reactor_lock(own);
    weft__request_admit(request);
    return weft__complete(weft__reactor_unlock(own), request);
}

static bool reserve(struct weft__reactor *own, struct weft__request *request)
{
    struct weft__operation *operation = weft__operation_of(request);
    struct weft__request *earlier = NULL, *finished = NULL;
    bool is_busy = false;

    if (!lock_if_open(operation))
        return true;
    if (request->is_exclusive) {
        struct weft__reactor *home = lock_home(own, operation->handle, request->side, &earlier);

        is_busy = request->side->is_busy;
        request->side->is_busy = true;
        finished = weft__reactor_unlock(home);
    }
    if (!is_busy)
        retain_handle(request, operation->handle);
    weft__unlock(&operation->handle->lock);
    weft__complete(earlier, NULL);
    weft__complete(finished, NULL);
    operation->result = is_busy ? -EBUSY : 0;
    return is_busy;
}

WEFT__OUT_OF_LINE static bool submit_with_lock(struct weft__reactor *own,
                                               struct weft__operation *operation)
{
    struct weft__request *request = begin_request(own, operation);

    if (operation->opcode == WEFT__OP_RESERVE)
        return reserve(own, request);
    if (!request->side)
        return submit_without_side(own, request);
    if (request->blocks || weft__load(&request->side->home, RELAXED) != own)
        return submit_through_handle(own, request);
    return submit_at_home(own, request);
}

bool weft__posix_submit(struct weft__io_driver *driver, struct weft__operation *operation)
{
    struct weft__reactor *own = WEFT__CONTAINER(driver, struct weft__reactor, base);
    const struct weft__opcode_info *info = weft__opcode_info_of(operation);

    if (weft__likely(info->blocking == WEFT__NEVER_BLOCKS && !info->names_direction)) {
        struct weft__handle *handle = operation->handle;
        struct weft__side *side = &weft__posix_handle_of(handle)->sides[info->direction];

        /* The task reads the side without its lock, so admission checks the same things again. */
        if (weft__likely(weft__load(&side->home, RELAXED) == own) &&
            (!weft__side_is_ready(side, operation) || gains_from_ring(own, operation)) &&
            enqueue(own, init_request(own, operation, side, weft__load(&handle->traits, RELAXED))))
            return false;
    }
    return submit_with_lock(own, operation);
}
