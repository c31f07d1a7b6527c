/* Putting requests into an io_uring's submission queue, and passing its completions to the reactor.
 *
 * An entry's user_data is its request's address, which a later request may reuse. That cannot
 * misdirect a cancellation, because the owner submits the cancellation before it drops the
 * reactor's lock.
 *
 * A zero-copy send has two completions: its result, and later a notification that the kernel has
 * finished with the bytes. The request may be gone by then, so such an entry's user_data is the
 * address of its buffer, and the buffer's `sender` leads to the request. */
#include "io/drivers/uring/ring.h"

#include "base/pages.h"
#include "io/core/buffer_pool.h"
#include "io/drivers/posix/reactor.h"
#include "io/drivers/posix/transfers.h"
#include "io/drivers/uring/files.h"
#include "io/drivers/uring/locked_memory.h"

enum {
    CANCELLATION = 0,  /* the user_data of every cancellation */
    ZERO_COPY_TAG = 1, /* marks a user_data that is a buffer's address */
    MOST_MESSAGES = 32 /* vectored sends in one system call */
};

/* The state of one submission. The kernel reads `messages` only during io_uring_enter. */
struct submission {
    struct weft__uring *ring;
    struct weft__chain rest; /* the requests that the ring does not take */
    unsigned message_count;
    struct msghdr messages[MOST_MESSAGES];
};

/* The kernel counts a zero-copy send's pages as locked, and two more. */
static size_t locked_size_of(const weft_buffer *buffer)
{
    return buffer->capacity + 2 * weft__page_size();
}

static struct weft__buffer *buffer_of_user_data(uint64_t user_data)
{
    return (
        struct weft__buffer *)(uintptr_t)(user_data -
                                          ZERO_COPY_TAG); /* NOLINT(performance-no-int-to-ptr) */
}

static struct weft__request *request_of_user_data(uint64_t user_data)
{
    if (weft__unlikely(user_data & ZERO_COPY_TAG))
        return weft__request_of(buffer_of_user_data(user_data)->sender);
    return (struct weft__request *)(uintptr_t)user_data; /* NOLINT(performance-no-int-to-ptr) */
}

static void end_zero_copy(struct weft__uring *ring, struct weft__buffer *buffer)
{
    size_t size = locked_size_of(&buffer->visible);

    weft__fetch_sub(&ring->zero_copy_size, size, RELAXED);
    weft__refund_locked_memory(size);
    weft__buffer_drop_reference(buffer);
}

/* Adds the io_uring to the epoll set, which then reports the completions that come later. Says
 * whether it is there. */
static bool register_with_epoll(struct weft__uring *ring)
{
    if (!ring->is_registered) {
        weft__count_system_call(&ring->reactor.base);
        ring->is_registered = weft__poller_register(&ring->reactor.poller, ring->queues.ring_fd, 0,
                                                    EPOLLIN, &ring->reactor) == 0;
    }
    return ring->is_registered;
}

/* Takes a reference to the buffer for a zero-copy send, or says that the send must copy. The buffer
 * must come from this runtime's pool, because the io_uring keeps it after the operation has
 * completed, and by then another runtime might have shut down. */
static bool begin_zero_copy(struct weft__uring *ring, struct weft__operation *operation)
{
    struct weft__buffer *buffer = weft__buffer_of(operation->buffer);
    size_t size = locked_size_of(operation->buffer);

    if (weft__load(&ring->lacks_zero_copy, RELAXED) ||
        buffer->slab->pool != &ring->reactor.base.backend->buffers || !register_with_epoll(ring) ||
        !weft__charge_locked_memory(size, ring->lockable))
        return false;
    weft__fetch_add(&ring->zero_copy_size, size, RELAXED);
    weft__buffer_add_reference(buffer);
    buffer->sender = operation;
    return true;
}

static bool prepare_parts(struct submission *submission, struct weft__operation *operation,
                          struct io_uring_sqe *sqe)
{
    int descriptor = weft__descriptor_of(operation);
    struct weft__slice slice;

    if (!(weft__request_of(operation)->traits & WEFT__STREAM))
        return false;
    weft__cursor_slice(&operation->parts, weft__step_size(operation), &slice);
    if (slice.count == 1) {
        io_uring_prep_send(sqe, descriptor, slice.parts->iov_base, slice.size, WEFT__SEND_FLAGS);
        return true;
    }

    struct msghdr *message = &submission->messages[submission->message_count++];
    *message = (struct msghdr){.msg_iov = (struct iovec *)slice.parts, .msg_iovlen = slice.count};
    io_uring_prep_sendmsg(sqe, descriptor, message, WEFT__SEND_FLAGS);
    return true;
}

WEFT__OUT_OF_LINE static bool prepare_other(struct submission *submission,
                                            struct weft__operation *operation,
                                            struct io_uring_sqe *sqe)
{
    struct weft__uring *ring = submission->ring;

    /* Newer versions of liburing clear an entry in io_uring_get_sqe, not when preparing it. */
    *sqe = (struct io_uring_sqe){0};
    if (operation->opcode == WEFT__OP_SEND_PARTS)
        return prepare_parts(submission, operation, sqe);
    if (!weft__request_of(operation)->blocks || !register_with_epoll(ring))
        return false;
    weft__prepare_file_request(operation, sqe);
    return true;
}

/* This fills the entry in with one assignment. liburing's helpers would write most fields twice. */
WEFT__INLINE void prepare_transfer(struct io_uring_sqe *sqe, uint8_t opcode,
                                   struct weft__operation *operation, const void *data, int flags)
{
    *sqe = (struct io_uring_sqe){.opcode = opcode,
                                 .fd = weft__descriptor_of(operation),
                                 .addr = (uintptr_t)data,
                                 .len = (uint32_t)weft__attempt_size(operation),
                                 .msg_flags = (uint32_t)flags};
}

/* Fills in an entry for the request, or says that the ring will not take it. */
WEFT__INLINE bool prepare(struct submission *submission, struct weft__request *request,
                          struct io_uring_sqe *sqe)
{
    struct weft__operation *operation = weft__operation_of(request);
    uint64_t user_data = (uintptr_t)request;

    switch (operation->opcode) {
    case WEFT__OP_RECEIVE_POOLED:
        if (weft__unlikely(!(operation->buffer =
                                 weft__buffer_take_for_receive(&submission->ring->reactor.base))))
            return false;
        operation->data = operation->buffer->data;
        __attribute__((fallthrough));
    case WEFT__OP_RECEIVE:
        prepare_transfer(sqe, IORING_OP_RECV, operation, operation->data,
                         weft__receive_flags(operation));
        break;
    case WEFT__OP_SEND_BUFFER:
        if (weft__suits_zero_copy(operation) && begin_zero_copy(submission->ring, operation)) {
            prepare_transfer(sqe, IORING_OP_SEND_ZC, operation, weft__unsent(operation),
                             WEFT__SEND_FLAGS);
            user_data = (uintptr_t)weft__buffer_of(operation->buffer) | ZERO_COPY_TAG;
            break;
        }
        __attribute__((fallthrough));
    case WEFT__OP_SEND:
    case WEFT__OP_SEND_ALL:
        prepare_transfer(sqe, IORING_OP_SEND, operation, weft__unsent(operation), WEFT__SEND_FLAGS);
        break;
    default:
        if (!prepare_other(submission, operation, sqe))
            return false;
    }
    sqe->user_data = user_data;
    weft__inject_into_request(submission->ring->queues.ring_fd, sqe);
    return true;
}

/* Takes back the entries that the kernel has not read, so that none is left for a later call. */
WEFT__COLD static void withdraw_entries(struct weft__uring *ring, struct weft__chain *rest)
{
    struct io_uring_sq *queue = &ring->queues.sq;
    unsigned head = weft__load(queue->khead, RELAXED);

    for (unsigned at = head; at != queue->sqe_tail; at++) {
        uint64_t user_data = queue->sqes[at & queue->ring_mask].user_data;

        if (user_data == CANCELLATION)
            continue;

        struct weft__operation *operation = weft__operation_of(request_of_user_data(user_data));
        weft__chain_append(rest, request_of_user_data(user_data));
        if (user_data & ZERO_COPY_TAG)
            end_zero_copy(ring, buffer_of_user_data(user_data));
        else if (operation->opcode == WEFT__OP_RECEIVE_POOLED)
            weft_buffer_release(&operation->buffer);
    }
    /* The kernel reads the tail only inside a system call of this thread. */
    queue->sqe_head = queue->sqe_tail = head;
    weft__store(queue->ktail, head, RELAXED);
}

static void enter(struct submission *submission)
{
    struct weft__uring *ring = submission->ring;
    int count = (int)(ring->queues.sq.sqe_tail - ring->queues.sq.sqe_head);

    if (count == 0)
        return;
    /* Pairs with the acquire in weft__uring_reap. The kernel already orders a submission before its
     * completion, but ThreadSanitizer cannot see that. */
    weft__store(&ring->enter_count, weft__load(&ring->enter_count, RELAXED) + 1, RELEASE);
    weft__count_system_call(&ring->reactor.base);
    if (weft__unlikely(io_uring_submit(&ring->queues) != count))
        withdraw_entries(ring, &submission->rest);
    submission->message_count = 0;
}

/* Gives the next entry, which counts as queued only once `sqe_tail` has moved past it. */
WEFT__INLINE struct io_uring_sqe *next_entry(struct submission *submission)
{
    struct io_uring_sq *queue = &submission->ring->queues.sq;

    if (weft__unlikely(queue->sqe_tail - queue->sqe_head == queue->ring_entries ||
                       submission->message_count == MOST_MESSAGES))
        enter(submission);
    return &queue->sqes[queue->sqe_tail & queue->ring_mask];
}

static void begin_submission(struct submission *submission, struct weft__reactor *reactor)
{
    submission->ring = weft__uring_of(reactor);
    submission->message_count = 0;
    weft__chain_init(&submission->rest);
}

struct weft__request *weft__uring_submit(struct weft__reactor *reactor, struct weft__request *batch)
{
    struct submission submission;

    /* A plain system call is cheaper than a ring's with one request. */
    if (!batch->next && !batch->blocks && !weft__suits_zero_copy(weft__operation_of(batch)))
        return batch;
    begin_submission(&submission, reactor);
    for (struct weft__request *request = batch, *next; request; request = next) {
        next = request->next;
        if (weft__likely(!request->avoids_ring &&
                         prepare(&submission, request, next_entry(&submission))))
            submission.ring->queues.sq.sqe_tail++;
        else
            weft__chain_append(&submission.rest, request);
    }
    enter(&submission);
    return submission.rest.first;
}

/* The kernel cannot cancel a request that has reached the disk, and may refuse to cancel others.
 * Such a request simply runs to its end. */
void weft__uring_cancel(struct weft__reactor *reactor)
{
    struct submission submission;

    begin_submission(&submission, reactor);
    WEFT__LIST_EACH(link, &reactor->on_ring) {
        if (weft__request_at(link)->cancel_error) {
            *next_entry(&submission) =
                (struct io_uring_sqe){.opcode = IORING_OP_ASYNC_CANCEL,
                                      .fd = -1,
                                      .addr = (uintptr_t)weft__request_at(link),
                                      .user_data = CANCELLATION};
            submission.ring->queues.sq.sqe_tail++;
        }
    }
    enter(&submission);
}

/* Gives the result for the reactor to apply. If the error comes from io_uring itself, and not from
 * the operation, the request tries again with a plain system call. */
WEFT__COLD static int translate_error(struct weft__uring *ring, struct weft__request *request,
                                      bool was_zero_copy, int error)
{
    /* The kernel cancels a request when its thread has gone, or when it can start no worker. */
    bool is_rings_own = error == -ECANCELED || (error == -EAGAIN && request->blocks);

    is_rings_own |= error == -EINVAL && weft__uring_may_lack(weft__operation_of(request));
    /* The kernel may be too old, the socket of the wrong family, or locked memory used up. */
    if (was_zero_copy)
        is_rings_own |=
            error == -EINVAL || error == -EOPNOTSUPP || error == -ENOMEM || error == -ENOBUFS;
    if (was_zero_copy && error == -EINVAL)
        weft__store(&ring->lacks_zero_copy, true, RELAXED);
    request->avoids_ring |= is_rings_own;
    return is_rings_own ? WEFT__ATTEMPT_AGAIN : error;
}

WEFT__INLINE void end_attempt(struct weft__uring *ring, const struct io_uring_cqe *cqe)
{
    struct weft__request *request = request_of_user_data(cqe->user_data);
    int result = cqe->res;

    if (weft__unlikely(result < 0))
        result = translate_error(ring, request, cqe->user_data & ZERO_COPY_TAG, result);
    weft__request_end_attempt(request, result);
}

WEFT__INLINE void take_completion(struct weft__uring *ring, const struct io_uring_cqe *cqe)
{
    if (weft__unlikely(cqe->user_data & ZERO_COPY_TAG)) {
        if (!(cqe->flags & IORING_CQE_F_NOTIF))
            end_attempt(ring, cqe);
        if (!(cqe->flags & IORING_CQE_F_MORE))
            end_zero_copy(ring, buffer_of_user_data(cqe->user_data));
    } else if (weft__likely(cqe->user_data != CANCELLATION)) {
        end_attempt(ring, cqe);
    }
}

void weft__uring_reap(struct weft__reactor *reactor)
{
    struct weft__uring *ring = weft__uring_of(reactor);
    struct io_uring_cq *queue = &ring->queues.cq;

    for (;;) {
        /* Pairs with the kernel's posting of completions. */
        unsigned head = weft__load(queue->khead, RELAXED), tail = weft__load(queue->ktail, ACQUIRE);

        /* Pairs with the release in enter. */
        (void)weft__load(&ring->enter_count, ACQUIRE);
        for (; head != tail; head++)
            take_completion(ring, &queue->cqes[head & queue->ring_mask]);
        /* Pairs with the kernel's check for room. */
        weft__store(queue->khead, head, RELEASE);
        if (weft__likely(!(weft__load(ring->queues.sq.kflags, RELAXED) & IORING_SQ_CQ_OVERFLOW)))
            return;
        /* The completion queue has overflowed, and the kernel keeps the excess until a thread asks
         * for it. */
        weft__count_system_call(&reactor->base);
        while (io_uring_get_events(&ring->queues) < 0 && io_uring_cq_ready(&ring->queues) == 0)
            weft__thread_yield();
    }
}
