/* The transitions between a request's states. reactor.h describes the protocol. They share one file
 * so that the compiler can inline those of a receive or a send into one path. */
#include "io/drivers/posix/reactor.h"

#include "io/drivers/posix/transfers.h"

enum {
    /* A batch may move this many bytes, which takes about a millisecond. Each request also counts
     * for a fixed number of bytes, which limits the length of a batch of small transfers. */
    BATCH_BYTES = 4 * 1024 * 1024,
    BYTES_FOR_A_REQUEST = 16 * 1024,

    /* epoll reports an unconnected Unix datagram socket as writable even while the receiver is
     * full. So once this many attempts to send a datagram would have blocked, the request pauses
     * between its attempts instead of waiting for an event. */
    ATTEMPTS_BEFORE_PAUSING = 3,
};

#define PAUSE WEFT_MS(1)

static void start_next_waiter(struct weft__side *side);

WEFT__INLINE void mark_finished(struct weft__request *request)
{
    request->state = WEFT__FINISHED;
    weft__chain_append(&request->reactor->finished, request);
}

/* Finishes a request that was admitted. */
WEFT__INLINE void finish(struct weft__request *request)
{
    if (request->is_exclusive)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an exclusive request has a side. */
        request->side->is_busy = false;
    mark_finished(request);
}

/* Finishes a request that fails admission. It leaves the side alone, since the side may be busy
 * with another request, or belong to another reactor. */
static void reject(struct weft__request *request, int error)
{
    weft__operation_of(request)->result = error;
    mark_finished(request);
}

WEFT__INLINE void begin_waiting(struct weft__request *request, bool is_first)
{
    struct weft__side *side = request->side;
    int status;

    /* A side joins the epoll set only when an attempt would block. A request on a ready side only
     * waits for its turn, and epoll would refuse a device that is always ready. */
    if (weft__unlikely(!side->is_registered) &&
        !weft__side_is_ready(side, weft__operation_of(request)) &&
        (status = weft__side_set_registered(weft__operation_of(request)->handle, side, true)) < 0) {
        weft__operation_of(request)->result = status;
        finish(request);
        /* The side is not in the epoll set, so no event will come. The next waiter must make its
         * own attempt. */
        weft__store(&side->would_block_opcode, WEFT__NO_OPCODE, RELAXED);
        start_next_waiter(side);
        return;
    }
    if (weft__likely(!side->first_waiting))
        weft__list_init(&request->call.link);
    else
        weft__list_append(&side->first_waiting->call.link, &request->call.link);
    if (is_first || !side->first_waiting)
        side->first_waiting = request;
    request->state = WEFT__WAITING;
    request->reactor->waiting++;
}

WEFT__INLINE void end_waiting(struct weft__request *request)
{
    struct weft__side *side = request->side;
    struct weft__list *link = &request->call.link;

    if (weft__likely(weft__list_is_empty(link))) {
        side->first_waiting = NULL;
    } else {
        if (side->first_waiting == request)
            side->first_waiting = weft__request_at(link->next);
        weft__list_remove(link);
    }
    request->reactor->waiting--;
    side->active++;
}

/* Only a request without a side may block in the io_uring. A device could keep the request there
 * for ever, and the request would keep the file open. */
static bool may_block_on_ring(struct weft__request *request)
{
    return request->reactor->ring &&
           weft__opcode_info_of(weft__operation_of(request))->suits_ring && !request->side &&
           !request->avoids_ring;
}

/* Queues a request for an attempt. Its side, if it has one, already counts it in `active`. */
WEFT__INLINE void start(struct weft__request *request)
{
    if (weft__unlikely(request->blocks) && !may_block_on_ring(request)) {
        weft__request_offload(request);
        return;
    }
    request->state = WEFT__RUNNABLE;
    weft__list_append(&request->reactor->runnable, &request->call.link);
}

/* On a blocking descriptor, readiness promises only that one call will not block. So such requests
 * start one at a time. */
WEFT__INLINE bool may_start(struct weft__request *request)
{
    return weft__side_is_ready(request->side, weft__operation_of(request)) &&
           !(weft__unlikely(request->blocks) && request->side->active > 0);
}

WEFT__INLINE void start_first_waiter(struct weft__side *side)
{
    struct weft__request *first = side->first_waiting;

    if (first && may_start(first)) {
        end_waiting(first);
        start(first);
    }
}

WEFT__OUT_OF_LINE static void start_next_waiter(struct weft__side *side)
{
    start_first_waiter(side);
}

WEFT__INLINE void schedule(struct weft__request *request, bool is_first)
{
    if (weft__unlikely(!request->side)) {
        start(request);
    } else if (may_start(request)) {
        request->side->active++;
        start(request);
    } else {
        begin_waiting(request, is_first);
    }
}

WEFT__INLINE void finish_active(struct weft__request *request)
{
    struct weft__side *side = request->side;

    finish(request);
    if (weft__unlikely(!side))
        return;
    side->active--;
    if (weft__unlikely(side->is_closed))
        request->releases_handle = side->active == 0;
    else if (weft__unlikely(side->first_waiting))
        start_next_waiter(side);
}

void weft__request_fail(struct weft__request *request, int error)
{
    weft__operation_of(request)->result = error;
    finish_active(request);
}

void weft__request_return_to_task(struct weft__request *request)
{
    weft__operation_of(request)->must_resubmit = true;
    finish_active(request);
}

WEFT__INLINE void admit(struct weft__request *request)
{
    struct weft__operation *operation = weft__operation_of(request);
    struct weft__side *side = request->side;

    if (weft__likely(side)) {
        /* The request is stale if its side has left this reactor, or if the slot holds a later
         * handle. A generation that is only one ahead means that a close has begun. That close has
         * yet to evict the side under this lock, so it will still find and end the request. */
        if (weft__unlikely(
                weft__load(&side->home, RELAXED) != request->reactor ||
                weft__load(&operation->handle->generation, RELAXED) - operation->generation > 1)) {
            /* The task submits again only if its handle is still open. Otherwise, if the slot's
             * next handle had its home here too, the task would come back to this point for
             * ever. */
            operation->must_resubmit =
                weft__handle_is_open(operation->handle, operation->generation);
            reject(request, -ECANCELED);
            return;
        }
        if (weft__likely(request->is_exclusive)) {
            if (weft__unlikely(side->is_busy)) {
                reject(request, -EBUSY);
                return;
            }
            side->is_busy = true;
        }
    } else if (request->cancel_error) {
        reject(request, request->cancel_error);
        return;
    }
    schedule(request, false);
}

void weft__request_admit(struct weft__request *request)
{
    admit(request);
}

WEFT__INLINE void begin_running(struct weft__request *request)
{
    request->state = WEFT__RUNNING;
    if (weft__likely(request->side))
        request->events_seen = request->side->event_count;
}

void weft__request_take(struct weft__request *request)
{
    if (request->state == WEFT__WAITING)
        end_waiting(request);
    else
        weft__list_remove(&request->call.link);
    begin_running(request);
}

struct weft__request *weft__side_take_waiters(struct weft__side *side)
{
    struct weft__reactor *home = weft__load(&side->home, RELAXED);
    struct weft__chain taken;

    weft__chain_init(&taken);
    WEFT__LIST_EACH(link, &home->paused) {
        if (weft__request_at(link)->side == side) {
            weft__request_take(weft__request_at(link));
            weft__chain_append(&taken, weft__request_at(link));
        }
    }
    for (struct weft__request *request; (request = side->first_waiting);) {
        weft__request_take(request);
        weft__chain_append(&taken, request);
    }
    return taken.first;
}

static void pause_request(struct weft__request *request)
{
    struct weft__reactor *reactor = request->reactor;

    if (weft__list_is_empty(&reactor->paused))
        reactor->resume_at = weft__clock_after(PAUSE);
    request->state = WEFT__PAUSED;
    weft__list_append(&reactor->paused, &request->call.link);
    /* The side's other waiters may be sending to receivers that have room. */
    start_next_waiter(request->side);
}

static bool should_pause(struct weft__request *request)
{
    return request->would_block_count == ATTEMPTS_BEFORE_PAUSING &&
           !(request->traits & (WEFT__STREAM | WEFT__NOT_SOCKET)) &&
           weft__opcode_info_of(weft__operation_of(request))->is_exclusive &&
           weft__is_output(request);
}

/* Says whether a waiter must make its own attempt, although an attempt of `would_block_opcode` has
 * just found that it would block. */
static bool needs_own_attempt(struct weft__request *waiter, enum weft__opcode would_block_opcode)
{
    enum weft__opcode opcode = weft__operation_of(waiter)->opcode;

    /* A wait for a hang-up has found the peer still there, which says nothing about whether there
     * is input for the other waiters. */
    if (would_block_opcode == WEFT__OP_HANG_UP)
        return opcode != WEFT__OP_HANG_UP && may_start(waiter);
    /* A socket with an entry in its error queue polls as ready, although a transfer would block. */
    return (opcode == WEFT__OP_READY || opcode == WEFT__OP_HANG_UP) &&
           waiter->events_seen != waiter->side->event_count;
}

static void start_waiter_needing_attempt(struct weft__side *side,
                                         enum weft__opcode would_block_opcode)
{
    struct weft__request *request = side->first_waiting;

    for (; request; request = weft__request_at(request->call.link.next)) {
        if (needs_own_attempt(request, would_block_opcode)) {
            end_waiting(request);
            start(request);
            return;
        }
        if (request->call.link.next == &side->first_waiting->call.link)
            return;
    }
}

/* Marks the side as not ready for the request's opcode, unless an event has come since the attempt
 * began. epoll is edge-triggered and will not repeat that event, so the side must stay ready. */
WEFT__INLINE void note_not_ready(struct weft__request *request)
{
    if (weft__likely(request->side->event_count == request->events_seen))
        weft__store(&request->side->would_block_opcode, weft__operation_of(request)->opcode,
                    RELAXED);
}

static void retry_or_wait(struct weft__request *request, enum weft__attempt_outcome outcome)
{
    const struct weft__operation *operation = weft__operation_of(request);

    if (outcome == WEFT__OUTCOME_WOULD_BLOCK &&
        request->would_block_count < ATTEMPTS_BEFORE_PAUSING)
        request->would_block_count++;
    if (request->cancel_error) {
        weft__request_fail(request, request->cancel_error);
    } else if (operation->handle &&
               !weft__handle_is_open(operation->handle, operation->generation)) {
        weft__request_fail(request, -ECANCELED);
    } else if (outcome == WEFT__OUTCOME_RETRY) {
        start(request);
    } else if (should_pause(request)) {
        pause_request(request);
    } else {
        note_not_ready(request);
        request->side->active--;
        if (request->side->has_exception || operation->opcode == WEFT__OP_HANG_UP)
            start_waiter_needing_attempt(request->side, operation->opcode);
        schedule(request, true);
    }
}

WEFT__INLINE void finish_with_result(struct weft__request *request,
                                     enum weft__attempt_outcome outcome)
{
    /* Any other result marks the side as ready. The last attempt at a deadline can succeed before
     * its event has been polled, and then the next request may succeed too. */
    if (outcome == WEFT__OUTCOME_DRAINED && weft__likely(!request->side->has_exception))
        note_not_ready(request);
    else if (weft__likely(request->side))
        weft__store(&request->side->would_block_opcode, WEFT__NO_OPCODE, RELAXED);
    finish_active(request);
}

WEFT__OUT_OF_LINE static void end_attempt_slowly(struct weft__request *request, ssize_t result)
{
    enum weft__attempt_outcome outcome = weft__apply_result(weft__operation_of(request), result);

    if (request->blocks && request->state == WEFT__RUNNING)
        weft__list_remove(&request->call.link);
    if (outcome >= WEFT__OUTCOME_RETRY)
        retry_or_wait(request, outcome);
    else
        finish_with_result(request, outcome);
}

void weft__request_end_attempt(struct weft__request *request, ssize_t result)
{
    enum weft__attempt_outcome outcome = WEFT__OUTCOME_DONE;

    if (weft__likely(!request->blocks &&
                     weft__apply_usual_result(weft__operation_of(request), result, &outcome)))
        finish_with_result(request, outcome);
    else
        end_attempt_slowly(request, result);
}

WEFT__INLINE void dispatch_to_side(const struct weft__reactor *reactor, struct weft__side *side,
                                   bool is_exception)
{
    /* The event may be stale: the side may have moved, or the handle been closed. If the slot's
     * next handle has its home here, the event costs that handle at most one needless attempt. */
    if (weft__unlikely(weft__load(&side->home, RELAXED) != reactor))
        return;
    side->event_count++;
    side->has_exception |= is_exception;
    weft__store(&side->would_block_opcode, WEFT__NO_OPCODE, RELAXED);
    start_first_waiter(side);
}

void weft__reactor_dispatch(struct weft__reactor *reactor, const struct weft__events *events)
{
    for (const struct epoll_event *event = events->list; event < events->list + events->count;
         event++) {
        /* The doorbell's event carries NULL, and the io_uring's carries its reactor. */
        if (weft__unlikely(!event->data.ptr || event->data.ptr == reactor))
            continue;

        struct weft__side *sides = weft__posix_handle_of(event->data.ptr)->sides;
        if (weft__likely(event->events == EPOLLIN)) {
            dispatch_to_side(reactor, &sides[WEFT__INPUT], false);
            continue;
        }
        bool is_exception = event->events & ~(EPOLLIN | EPOLLOUT);
        if (event->events != EPOLLOUT)
            dispatch_to_side(reactor, &sides[WEFT__INPUT], is_exception);
        dispatch_to_side(reactor, &sides[WEFT__OUTPUT], is_exception);
    }
}

void weft__reactor_resume_paused(struct weft__reactor *reactor)
{
    if (weft__list_is_empty(&reactor->paused) || weft__clock() < reactor->resume_at)
        return;
    for (struct weft__list *link; (link = weft__list_take(&reactor->paused));)
        start(weft__request_at(link));
}

struct weft__request *weft__reactor_take_batch(struct weft__reactor *reactor)
{
    struct weft__list *list = &reactor->runnable, *link = list->next;
    struct weft__request *first = NULL, **end = &first;

    for (size_t bytes = 0; link != list && bytes < BATCH_BYTES;) {
        struct weft__request *request = weft__request_at(link);

        link = link->next;
        bytes += BYTES_FOR_A_REQUEST + weft__step_size(weft__operation_of(request));
        begin_running(request);
        if (weft__unlikely(request->blocks))
            weft__list_append(&reactor->on_ring, &request->call.link);
        *end = request;
        end = &request->next;
    }
    *end = NULL;
    list->next = link;
    link->previous = list;
    return first;
}

void weft__reactor_lock(struct weft__reactor *reactor)
{
    weft__lock(&reactor->lock);

    /* Pairs with the release in enqueue, which publishes each request. */
    uint32_t end = weft__load(&reactor->submitted, ACQUIRE);
    uint32_t next = weft__load(&reactor->admitted, RELAXED);

    if (next == end)
        return;
    for (; next != end; next++) {
        weft__note_read(&reactor->submissions[next % WEFT__SUBMISSION_SLOTS]);
        admit(reactor->submissions[next % WEFT__SUBMISSION_SLOTS]);
    }
    /* Pairs with the acquire in enqueue, which may then reuse these entries of the queue. */
    weft__store(&reactor->admitted, end, RELEASE);
}
