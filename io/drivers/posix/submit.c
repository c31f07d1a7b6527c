/* Getting an operation into a reactor. */
#include "io/drivers/posix/submit.h"

#include "io/drivers/posix/files.h"
#include "io/drivers/posix/reactor.h"
#include "io/drivers/posix/replica.h"
#include "io/drivers/posix/transfers.h"

#include <string.h>

/* The traits may be those of a later handle in the same slot. Admission then finds that out. */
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
           offsetof(struct weft__request, on_handle) - offsetof(struct weft__request, state));
    request->holds_side =
        weft__kind_of(operation)->is_exclusive & !operation->is_reserved & (traits & WEFT__STREAM);
    return request;
}

static struct weft__request *begin_request(struct weft__reactor *reactor,
                                           struct weft__operation *operation)
{
    const struct weft__kind *kind = weft__kind_of(operation);
    unsigned traits = operation->handle ? weft__load(&operation->handle->traits, RELAXED) : 0;
    unsigned direction =
        kind->route == WEFT__NAMES_DIRECTION ? operation->direction : kind->direction;
    bool may_block = kind->route >= WEFT__BLOCKS_BY_HANDLE;
    bool waits = kind->waits && (!may_block || traits & WEFT__POLLABLE);
    struct weft__request *request =
        init_request(reactor, operation,
                     waits ? &weft__slot_of(operation->handle)->sides[direction] : NULL, traits);

    request->holds_side &= waits;
    request->blocks = kind->route == WEFT__ALWAYS_BLOCKS || (may_block && traits & WEFT__BLOCKING);
    return request;
}

/* The owner. Says whether there was room. */
WEFT__INLINE bool enqueue(struct weft__reactor *reactor, struct weft__request *request)
{
    uint32_t end = weft__load(&reactor->submitted, RELAXED);

    /* Pairs with the release in weft__reactor_lock, after which a place is free. */
    if (weft__unlikely(end - weft__load(&reactor->admitted, ACQUIRE) == WEFT__SUBMISSION_SLOTS))
        return false;
    weft__note_write(&reactor->submissions[end % WEFT__SUBMISSION_SLOTS]);
    reactor->submissions[end % WEFT__SUBMISSION_SLOTS] = request;
    /* Pairs with the acquire in weft__reactor_lock. */
    weft__store(&reactor->submitted, end + 1, RELEASE);
    return true;
}

/* A ring gains only by sharing its system call, and costs the task another poll. So a request with
 * no other to share it, and no task that might submit one, is attempted at once. */
WEFT__INLINE bool gains_from_ring(const struct weft__reactor *own,
                                  struct weft__operation *operation)
{
    if (!own->ring || !weft__kind_of(operation)->suits_ring)
        return false;
    if (weft__reactor_has_submissions(own))
        return true;

    const struct weft__worker *worker = weft__worker_of(weft__here);
    return weft__worker_has_queued(worker) || weft__load(&own->due_at, RELAXED) == 0 ||
           weft__is_worth_lending(operation);
}

/* With the handle's lock held. */
static void list_on_handle(struct weft__request *request, struct weft__handle *handle)
{
    request->is_listed = true;
    weft__handle_add_user(handle);
    weft__list_append(&weft__slot_of(handle)->listed, &request->on_handle);
}

/* With the handle's lock held. Makes `own` the side's home unless it has requests at another, and
 * gives the home with its lock held. `finished` receives what the former home had finished. */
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

/* With its reactor's lock held. Says whether the caller must now run it. */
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

/* For a request whose side may have another home, or that must be listed. */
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
        list_on_handle(request, handle);

    struct weft__reactor *home = request->reactor = lock_home(own, handle, request->side, &earlier);
    bool runs = admit_and_take(request, suits_batch && home == own);
    struct weft__request *finished = weft__reactor_unlock(home);

    weft__unlock(&handle->lock);
    weft__complete(earlier, NULL);
    return run_or_complete(request, runs, finished);
}

/* For a request whose side had its home here just now. */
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

/* Reads what needs no disk in the task, and says whether that was everything. */
static bool read_from_memory(struct weft__reactor *own, struct weft__operation *operation)
{
    ssize_t result;

    /* A ring reads the cache for a whole batch in one system call, which measures faster. */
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
        list_on_handle(request, operation->handle);
        weft__unlock(&operation->handle->lock);
        if (read_from_memory(own, operation)) {
            request->next = NULL;
            return weft__complete(request, request);
        }
    }
    if (own->ring && weft__kind_of(operation)->suits_ring && enqueue(own, request))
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
    if (request->holds_side) {
        struct weft__reactor *home = lock_home(own, operation->handle, request->side, &earlier);

        is_busy = request->side->is_busy;
        request->side->is_busy = true;
        finished = weft__reactor_unlock(home);
    }
    if (!is_busy)
        list_on_handle(request, operation->handle);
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
    const struct weft__kind *kind = weft__kind_of(operation);

    if (weft__likely(kind->route == WEFT__NEVER_BLOCKS)) {
        struct weft__handle *handle = operation->handle;
        struct weft__side *side = &weft__slot_of(handle)->sides[kind->direction];

        /* What this reads of the side is only a hint, which admission checks. */
        if (weft__likely(weft__load(&side->home, RELAXED) == own) &&
            (!weft__side_is_ready(side, operation) || gains_from_ring(own, operation)) &&
            enqueue(own, init_request(own, operation, side, weft__load(&handle->traits, RELAXED))))
            return false;
    }
    return submit_with_lock(own, operation);
}
