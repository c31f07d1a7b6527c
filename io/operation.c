/* Taking an operation to its end by one of its routes. All of this runs in the awaiting task. */
#include "io/operation.h"

#include "io/epoll/driver.h"
#include "io/uring/receiver.h"
#include "io/uring/ring.h"

#include <weft/blocking.h>

static bool is_pollable(const struct weft__operation *operation)
{
    return operation->handle && operation->handle->traits & WEFT__POLLABLE;
}

static int reason_to_stop(const struct weft__operation *operation)
{
    int error = weft__cancel_error();

    /* A close wakes the task, which orders this. */
    if (!error && operation->handle && !weft__load(&operation->handle->is_open, RELAXED))
        return -ECANCELED;
    return error;
}

/* A ring gains only by sharing its system call, and costs a pass of the loop. */
static bool would_be_alone(void)
{
    const struct weft__worker *worker = weft__worker_of(weft__here);

    return !weft__own_ring()->has_company && !worker->pinned && weft__worker_backlog(worker) == 0;
}

static bool suits_ring(const struct weft__operation *operation)
{
    const struct weft__operation_kind *kind = operation->kind;

    if (operation->is_polling)
        return true;
    return kind->prepare && weft__backend_can(weft__own_backend(), kind->opcode, kind->features) &&
           !(kind->rarely_waits && is_pollable(operation) && would_be_alone());
}

static bool was_drained(const struct weft__operation *operation)
{
    return operation->holds & POLLIN && operation->handle->is_drained;
}

static void attempt(struct weft__operation *operation)
{
    /* Pairs with the release in weft__handle_signal. */
    operation->edges = weft__load(&operation->handle->edges, ACQUIRE);
    if (was_drained(operation) && operation->edges == operation->handle->drained_at) {
        operation->result = -EAGAIN;
        return;
    }
    if (!operation->kind->watch)
        weft__count_system_call(weft__own_driver());
    operation->result = operation->kind->attempt(operation);
}

/* After an attempt that would block. Says whether the task must now sleep on the handle. Any edge
 * since the attempt began means another attempt instead, so none is lost. */
static bool begin_waiting(struct weft__operation *operation)
{
    struct weft__handle *handle = operation->handle;
    const struct weft__operation_kind *kind = operation->kind;

    if (!kind->watch && weft__own_backend()->has_rings) {
        operation->is_polling = true;
        return false;
    }

    int status = kind->watch ? kind->watch(operation) : 0;
    weft__lock(&handle->lock);
    if (!kind->watch)
        status = weft__epoll_watch(weft__own_driver(), handle);

    bool sleeps = status == 0 && weft__load(&handle->edges, RELAXED) == operation->edges;
    operation->sleeps_for = sleeps ? (uint8_t)weft__operation_events(operation) : 0;
    weft__unlock(&handle->lock);
    if (status < 0)
        operation->result = status;
    return sleeps;
}

static bool keeps_sleeping(struct weft__operation *operation)
{
    weft__lock(&operation->handle->lock);
    bool sleeps = operation->sleeps_for != 0;
    weft__unlock(&operation->handle->lock);
    return sleeps && !reason_to_stop(operation);
}

static enum weft__poll_ending poll_ending(const struct weft__operation *operation)
{
    bool reads = weft__operation_events(operation) & POLLIN;

    if (operation->result == POLLRDHUP && !reads)
        return WEFT__BY_HALF_CLOSE;
    return operation->result > 0 && operation->result & (POLLERR | (reads ? POLLRDHUP : 0))
               ? WEFT__BY_LASTING_EVENT
               : WEFT__BY_READINESS;
}

/* The try after such a poll would block too, and polling again at once would be a spin. */
static bool must_pause(struct weft__operation *operation)
{
    if (weft__likely(operation->last_poll != WEFT__BY_LASTING_EVENT) || !operation->is_polling)
        return false;
    operation->last_poll = WEFT__BY_READINESS;
    operation->is_polling = false;
    operation->result = -EINTR;
    return true;
}

/* An unconnected Unix datagram socket polls as writable even while its receiver is full. */
static bool is_refused_again(const struct weft__operation *operation, uint8_t *refusals)
{
    if (operation->result != -EAGAIN || !is_pollable(operation) ||
        operation->handle->traits & WEFT__STREAM || operation->kind->events != POLLOUT)
        return false;
    if (*refusals == WEFT__FUTILE_WAITS)
        return true;
    ++*refusals;
    return false;
}

static bool has_left_ring(struct weft__operation *operation)
{
    if (weft__unlikely(!weft__wakeup_fired(&operation->completed))) {
        if (!operation->is_withdrawing && reason_to_stop(operation)) {
            operation->is_withdrawing = true;
            weft__uring_cancel(operation->ring, operation);
        }
        return false;
    }
    if (weft__unlikely(operation->is_polling)) {
        operation->last_poll = (uint8_t)poll_ending(operation);
        operation->is_polling = operation->last_poll == WEFT__BY_HALF_CLOSE;
        if (operation->holds & POLLIN)
            operation->handle->is_drained = false;
        if (operation->result >= 0)
            operation->result = -EINTR;
    } else if (weft__unlikely(operation->result == -EAGAIN)) {
        /* Older kernels do not wait on a non-blocking descriptor. */
        operation->is_polling = is_pollable(operation);
    }
    return true;
}

/* At a deadline the request must end first, since it may hold what the kernel no longer has. */
static bool awaits_receiver(struct weft__operation *operation)
{
    weft__receiver_take(operation);
    if (operation->result != -EAGAIN)
        return false;

    int error = reason_to_stop(operation);
    if (weft__likely(error != -ETIMEDOUT))
        return !error;
    operation->is_withdrawing = true;
    weft__receiver_take(operation);
    return operation->result == -EAGAIN;
}

/* The kernel also cancels requests by itself, when the thread that submitted them leaves. */
static bool had_no_effect(const struct weft__operation *operation)
{
    return operation->result == -EINTR || operation->result == -ECANCELED ||
           (operation->result == -EAGAIN && is_pollable(operation));
}

static bool is_unfinished(struct weft__operation *operation)
{
    return had_no_effect(operation) ||
           (operation->kind->proceed && operation->kind->proceed(operation));
}

/* What is ready at once completes even under a time-out of zero, though the driver may not have
 * looked yet. Says whether it did. */
WEFT__COLD static bool completes_at_deadline(struct weft__operation *operation)
{
    if (!is_pollable(operation) || !weft__load(&operation->handle->is_open, RELAXED))
        return false;
    if (operation->holds & POLLIN)
        operation->handle->is_drained = false;
    attempt(operation);
    return !is_unfinished(operation);
}

/* For one that is unfinished. If not, it has its result. */
static bool may_go_on(struct weft__operation *operation)
{
    int error = reason_to_stop(operation);

    if (weft__likely(!error))
        return true;
    /* awaits_receiver sees to a deadline, and must get it even if read-ahead ends meanwhile. */
    if (error == -ETIMEDOUT && weft__is_read_ahead(operation))
        return operation->is_overdue = true;
    if (error != -ETIMEDOUT || !completes_at_deadline(operation))
        operation->result = error;
    return false;
}

WEFT_BLOCKING(ssize_t, attempt_blocking, ((struct weft__operation *, operation)))
{
    return operation->kind->attempt(operation);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__perform, ((weft_io, io), (struct weft__operation *, operation)),
                  (int status; bool is_late; uint8_t refusals;))
{
    struct weft__operation *operation = self->operation;

    WEFT_BEGIN;
    /* As WEFT__CHECKPOINT, but a deadline that passes in the pause still leaves it one try. */
    self->is_late = false;
    self->refusals = 0;
    if (weft__unlikely(weft__spend_budget())) {
        self->status = weft__cancel_error();
        WEFT_SUSPEND();
        self->is_late = self->status == 0 && weft__cancel_error() == -ETIMEDOUT;
    }
    if (weft__unlikely(self->status = weft__cancel_error()) && !self->is_late)
        WEFT_RETURN(self->status);
    operation->task = weft__here->task;
    if (!operation->kind->has_no_handle &&
        (self->status = weft__handle_enter(self->io, operation)) < 0)
        WEFT_RETURN(self->status);
    if (weft__unlikely(self->is_late) && !may_go_on(operation))
        goto finished;
    for (;;) {
        if (weft__is_read_ahead(operation) || weft__unlikely(operation->is_overdue)) {
            operation->is_overdue = false;
            while (awaits_receiver(operation))
                WEFT_SUSPEND();
        } else if (operation->kind->shortcut && operation->kind->shortcut(operation)) {
            /* It has its result. */
        } else if (must_pause(operation)) {
            WEFT_AWAIT(weft_sleep(WEFT__PAUSE_WHEN_FALSELY_READY));
        } else if (suits_ring(operation)) {
            weft__wakeup_init(&operation->completed, operation->task);
            weft__uring_submit(weft__own_ring(), operation);
            do
                WEFT_SUSPEND();
            while (!has_left_ring(operation));
        } else if (is_pollable(operation)) {
            attempt(operation);
            if (operation->result == -EAGAIN && begin_waiting(operation)) {
                do
                    WEFT_SUSPEND();
                while (keeps_sleeping(operation));
            }
        } else {
            WEFT_AWAIT(self->status, weft_offload(attempt_blocking(operation), &operation->result));
            if (self->status < 0) {
                operation->result = self->status;
                break;
            }
        }
        if (weft__likely(!is_unfinished(operation)) || !may_go_on(operation))
            break;
        if (weft__unlikely(is_refused_again(operation, &self->refusals))) {
            WEFT_AWAIT(weft_sleep(WEFT__PAUSE_WHEN_FALSELY_READY));
            if (!may_go_on(operation))
                break;
        }
        if (weft__spend_budget()) {
            WEFT_SUSPEND();
            /* That may have used up the wake that came with a cancellation or a close. */
            if (!may_go_on(operation))
                break;
        }
    }
finished:
    if (operation->handle)
        weft__handle_leave(operation);
    WEFT_RETURN(operation->result);
}
