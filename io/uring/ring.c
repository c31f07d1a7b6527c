/* Operations into the submission queue, and completions out to their tasks.
 *
 * A request is named by its operation's address, which a later operation may reuse. That cannot
 * misdirect a cancellation: one is queued only while its target is in flight, so it comes before
 * any later request of that name, and the kernel acts on it in order. */
#include "io/uring/ring.h"

enum stage {
    IDLE,
    TO_SUBMIT,
    IN_FLIGHT,
    TO_CANCEL,
    CANCELLING
};

enum {
    CANCELLATION = 0, /* the name of each, since its target may be gone when it completes */
    LENT_BUFFER = 1   /* marks the name of a buffer, which outlives its operation */
};

enum {
    WARMED_TOGETHER = 8
};

static struct weft__operation *operation_of(struct weft__list *link)
{
    return WEFT__CONTAINER(link, struct weft__operation, on_ring);
}

static bool lends_buffer(const struct weft__operation *operation)
{
    return operation->kind->lends_buffer && !operation->is_polling;
}

static uintptr_t name_of(const struct weft__operation *operation)
{
    return weft__unlikely(lends_buffer(operation))
               ? (uintptr_t)weft__buffer_of(operation->buffer) | LENT_BUFFER
               : (uintptr_t)operation;
}

static void put(struct weft__list *list, struct weft__operation *operation, enum stage stage)
{
    operation->stage = (uint8_t)stage;
    weft__list_append(list, &operation->on_ring);
}

static void write_request(struct weft__uring *ring, struct weft__operation *operation,
                          struct io_uring_sqe *sqe)
{
    if (weft__likely(!operation->is_polling))
        operation->kind->prepare(operation, sqe);
    else if (operation->last_poll == WEFT__BY_HALF_CLOSE)
        io_uring_prep_poll_multishot(sqe, operation->descriptor, POLLOUT);
    else
        io_uring_prep_poll_add(sqe, operation->descriptor, weft__operation_events(operation));
    if (weft__unlikely(lends_buffer(operation))) {
        weft__buffer_of(operation->buffer)->sender = operation;
        weft__buffer_hold(weft__buffer_of(operation->buffer));
    }
    sqe->user_data = name_of(operation);
    weft__inject_into_request(ring->queues.ring_fd, sqe);
    put(&ring->in_flight, operation, IN_FLIGHT);
}

static void write_cancellation(struct weft__uring *ring, struct weft__operation *operation,
                               struct io_uring_sqe *sqe)
{
    io_uring_prep_cancel64(sqe, name_of(operation), 0);
    sqe->user_data = CANCELLATION;
    operation->stage = CANCELLING;
    weft__list_prepend(&ring->in_flight, &operation->on_ring);
}

void weft__uring_submit_locked(struct weft__uring *ring, struct weft__operation *operation)
{
    struct io_uring_sqe *sqe =
        weft__list_is_empty(&ring->to_submit) ? io_uring_get_sqe(&ring->queues) : NULL;

    operation->ring = ring;
    ring->awaited += !operation->kind->repeat;
    if (weft__likely(sqe))
        write_request(ring, operation, sqe);
    else
        put(&ring->to_submit, operation, TO_SUBMIT);
}

void weft__uring_submit(struct weft__uring *ring, struct weft__operation *operation)
{
    ring->has_company = true;
    weft__lock(&ring->lock);
    weft__uring_submit_locked(ring, operation);
    weft__unlock(&ring->lock);
}

/* The operation may be gone once this has told its owner. */
static void finish(struct weft__uring *ring, struct weft__operation *operation, int result)
{
    weft__list_remove(&operation->on_ring);
    operation->stage = IDLE;
    if (weft__unlikely(operation->kind->repeat)) {
        operation->kind->repeat(operation, result, true);
        return;
    }
    ring->awaited--;
    operation->result = result;
    weft__wakeup_fire(&operation->completed);
}

void weft__uring_cancel_locked(struct weft__uring *ring, struct weft__operation *operation)
{
    if (operation->stage == TO_SUBMIT) {
        finish(ring, operation, -ECANCELED);
    } else if (operation->stage == IN_FLIGHT) {
        weft__list_remove(&operation->on_ring);
        put(&ring->to_cancel, operation, TO_CANCEL);
    }
}

void weft__uring_cancel(struct weft__uring *ring, struct weft__operation *operation)
{
    bool is_owner = weft__worker_context() && weft__own_driver() == &ring->base;

    weft__lock(&ring->lock);
    /* Under the lock, which keeps the owner from evacuating and the ring from going. */
    if (!is_owner && operation->stage == IN_FLIGHT)
        weft__io_driver_interrupt(&ring->base.driver);
    weft__uring_cancel_locked(ring, operation);
    weft__unlock(&ring->lock);
}

void weft__uring_cancel_all(struct weft__uring *ring)
{
    /* The end of one may end the next. */
    while (!weft__list_is_empty(&ring->to_submit))
        weft__uring_cancel_locked(ring, operation_of(ring->to_submit.next));
    WEFT__LIST_EACH(link, &ring->in_flight)
        weft__uring_cancel_locked(ring, operation_of(link));
}

/* A disk's request cannot be found either, but ends by itself. */
WEFT__COLD bool weft__uring_cancel_again(struct weft__uring *ring)
{
    ring->has_missed = false;
    WEFT__LIST_EACH(link, &ring->in_flight) {
        struct weft__operation *operation = operation_of(link);

        if (operation->stage != CANCELLING)
            break;
        if (operation->handle && operation->handle->traits & WEFT__POLLABLE) {
            weft__list_remove(link);
            put(&ring->to_cancel, operation, TO_CANCEL);
        }
    }
    return !weft__list_is_empty(&ring->to_cancel);
}

WEFT__OUT_OF_LINE static void write_overflow(struct weft__uring *ring)
{
    for (struct io_uring_sqe *sqe;
         weft__uring_has_overflow(ring) && (sqe = io_uring_get_sqe(&ring->queues));) {
        if (!weft__list_is_empty(&ring->to_cancel))
            write_cancellation(ring, operation_of(weft__list_take(&ring->to_cancel)), sqe);
        else
            write_request(ring, operation_of(weft__list_take(&ring->to_submit)), sqe);
    }
}

unsigned weft__uring_flush(struct weft__uring *ring)
{
    struct io_uring_sq *queue = &ring->queues.sq;

    if (weft__unlikely(weft__uring_has_overflow(ring)))
        write_overflow(ring);
    /* liburing has no call that does this without entering the kernel. */
    if (queue->sqe_head != queue->sqe_tail) {
        queue->sqe_head = queue->sqe_tail;
        /* Pairs with the kernel's read of the tail. */
        weft__store(queue->ktail, queue->sqe_tail, RELEASE);
    }
    return queue->sqe_tail - weft__load(queue->khead, RELAXED);
}

static void complete_lending(struct weft__uring *ring, const struct io_uring_cqe *cqe)
{
    struct weft__buffer *buffer = (void *)(uintptr_t)(cqe->user_data - LENT_BUFFER);

    if (!(cqe->flags & IORING_CQE_F_NOTIF))
        finish(ring, buffer->sender, cqe->res);
    if (!(cqe->flags & IORING_CQE_F_MORE))
        weft__buffer_drop(buffer);
}

static void collect_buffer(struct weft__uring *ring, struct weft__operation *operation,
                           const struct io_uring_cqe *cqe)
{
    operation->buffer =
        weft__buffer_ring_collect(&ring->receive_buffers, cqe->flags >> IORING_CQE_BUFFER_SHIFT);
    /* The kernel may use up a buffer on a request that gives no data. */
    if (weft__unlikely(cqe->res <= 0))
        weft_buffer_release(&operation->buffer);
}

/* A ring's polls report a half-close whether or not they were asked, so a writer that meets one
 * leaves its poll running until there is other news. */
static bool has_had_enough(struct weft__operation *operation, int result)
{
    if (operation->is_polling)
        return result != POLLRDHUP;
    return operation->kind->repeat(operation, result, false) == WEFT__STOP_REPEATING;
}

static void complete(struct weft__uring *ring, const struct io_uring_cqe *cqe)
{
    struct weft__operation *operation = io_uring_cqe_get_data(cqe);

    if (weft__unlikely(cqe->user_data & LENT_BUFFER)) {
        complete_lending(ring, cqe);
    } else if (cqe->flags & IORING_CQE_F_MORE) {
        if (cqe->flags & IORING_CQE_F_BUFFER)
            collect_buffer(ring, operation, cqe);
        if (has_had_enough(operation, cqe->res))
            weft__uring_cancel_locked(ring, operation);
    } else if (weft__likely(cqe->user_data != CANCELLATION)) {
        if (cqe->flags & IORING_CQE_F_BUFFER)
            collect_buffer(ring, operation, cqe);
        finish(ring, operation, cqe->res);
    } else if (cqe->res == -ENOENT) {
        ring->has_missed = true;
    }
}

/* With many connections, all that a completion and the next poll touch has left the cache. */
WEFT__INLINE void warm_operation(const struct io_uring_cqe *cqe)
{
    for (int offset = -WEFT__CACHE_LINE;
         offset < (int)sizeof(struct weft__operation) + 2 * WEFT__CACHE_LINE;
         offset += WEFT__CACHE_LINE)
        weft__warm(io_uring_cqe_get_data(cqe), offset);
}

WEFT__INLINE void warm_users(struct weft__uring *ring, const struct io_uring_cqe *cqe)
{
    const struct weft__operation *operation = io_uring_cqe_get_data(cqe);

    if (cqe->user_data == CANCELLATION || cqe->user_data & LENT_BUFFER)
        return;
    weft__task_warm(operation->task);
    weft__warm(operation->handle, 0);
    if (cqe->flags & IORING_CQE_F_BUFFER)
        weft__buffer_ring_warm(&ring->receive_buffers, cqe->flags >> IORING_CQE_BUFFER_SHIFT);
}

void weft__uring_reap(struct weft__uring *ring)
{
    struct io_uring_cq *queue = &ring->queues.cq;
    /* Pairs with the kernel's posting of completions. */
    unsigned head = weft__load(queue->khead, RELAXED), tail = weft__load(queue->ktail, ACQUIRE);

    if (head == tail)
        return;
    while (head != tail) {
        unsigned end = tail - head < WARMED_TOGETHER ? tail : head + WARMED_TOGETHER;

        for (unsigned at = head; at != end; at++)
            warm_operation(&queue->cqes[at & queue->ring_mask]);
        for (unsigned at = head; at != end; at++)
            warm_users(ring, &queue->cqes[at & queue->ring_mask]);
        for (; head != end; head++)
            complete(ring, &queue->cqes[head & queue->ring_mask]);
    }
    /* Pairs with the kernel's check for room. */
    weft__store(queue->khead, head, RELEASE);
}
