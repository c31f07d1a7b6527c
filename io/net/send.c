/* Sending. In the calls that send everything, an operation's `offset` counts what has gone. */
#include "io/net/message.h"
#include "io/uring/ring.h"

#include <limits.h>

static char *unsent(const struct weft__operation *operation)
{
    return (char *)operation->data + operation->offset;
}

static size_t unsent_size(const struct weft__operation *operation)
{
    return weft__transfer_size(operation->size - operation->offset);
}

static ssize_t send_now(struct weft__operation *operation)
{
    return weft__system_result(send(operation->descriptor, unsent(operation),
                                    unsent_size(operation), MSG_NOSIGNAL | MSG_DONTWAIT));
}

static void prepare_send(struct weft__operation *operation, struct io_uring_sqe *sqe)
{
    io_uring_prep_send(sqe, operation->descriptor, unsent(operation), unsent_size(operation),
                       MSG_NOSIGNAL);
}

static bool count_progress(struct weft__operation *operation)
{
    if (weft__unlikely(operation->result < 0))
        return false;
    operation->offset += (size_t)operation->result;
    operation->result = (ssize_t)operation->offset;
    return operation->offset < operation->size;
}

static ssize_t report(const struct weft__operation *operation, size_t *sent)
{
    if (sent)
        *sent = operation->offset;
    return operation->result;
}

#define WRITES_BY(attempt_function, prepare_function, ring_opcode)                         \
    .attempt = (attempt_function), .prepare = (prepare_function), .opcode = (ring_opcode), \
    .events = POLLOUT, .is_exclusive = true, .rarely_waits = (ring_opcode) != IORING_OP_SEND_ZC

static const struct weft__operation_kind sending = {
    WRITES_BY(send_now, prepare_send, IORING_OP_SEND)};
static const struct weft__operation_kind sending_all = {
    WRITES_BY(send_now, prepare_send, IORING_OP_SEND), .proceed = count_progress};

WEFT_ASYNC_DEFINE(ssize_t, weft_send, ((weft_socket, socket), (const void *, data), (size_t, size)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    self->operation =
        (struct weft__operation){.kind = &sending, .data = (void *)self->data, .size = self->size};
    WEFT_AWAIT(self->operation.result, weft__perform(self->socket.io, &self->operation));
    WEFT_RETURN(self->operation.result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__send_all,
                  ((weft_socket, socket), (const void *, data), (size_t, size), (size_t *, sent)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    if (weft__unlikely(self->size > SSIZE_MAX))
        WEFT_RETURN(-EINVAL);
    self->operation = (struct weft__operation){
        .kind = &sending_all, .data = (void *)self->data, .size = self->size};
    WEFT_AWAIT(self->operation.result, weft__perform(self->socket.io, &self->operation));
    WEFT_RETURN(report(&self->operation, self->sent));
}

struct gathering {
    struct weft__operation operation;
    struct msghdr message;
    const struct iovec *next, *end;
    size_t used;       /* bytes of `next` that have gone */
    struct iovec rest; /* the others, since the caller's parts are not changed */
};

static struct gathering *gathering_of(struct weft__operation *operation)
{
    return WEFT__CONTAINER(operation, struct gathering, operation);
}

static void skip(struct gathering *gathering, size_t sent)
{
    gathering->used += sent;
    while (gathering->next < gathering->end && gathering->used >= gathering->next->iov_len)
        gathering->used -= gathering->next++->iov_len;

    size_t left = (size_t)(gathering->end - gathering->next);
    gathering->message = (struct msghdr){.msg_iov = (struct iovec *)gathering->next,
                                         .msg_iovlen = left < IOV_MAX ? left : IOV_MAX};
    if (gathering->used > 0) {
        gathering->rest = (struct iovec){(char *)gathering->next->iov_base + gathering->used,
                                         gathering->next->iov_len - gathering->used};
        gathering->message = (struct msghdr){.msg_iov = &gathering->rest, .msg_iovlen = 1};
    }
}

/* A datagram cannot go in several calls. */
static bool would_be_split(struct weft__operation *operation)
{
    const struct gathering *gathering = gathering_of(operation);

    operation->result = -EMSGSIZE;
    return gathering->end - gathering->next > IOV_MAX &&
           !(operation->handle->traits & WEFT__STREAM);
}

static ssize_t send_parts_now(struct weft__operation *operation)
{
    return weft__system_result(
        sendmsg(operation->descriptor, operation->data, MSG_NOSIGNAL | MSG_DONTWAIT));
}

static void prepare_send_parts(struct weft__operation *operation, struct io_uring_sqe *sqe)
{
    io_uring_prep_sendmsg(sqe, operation->descriptor, operation->data, MSG_NOSIGNAL);
}

const struct weft__operation_kind weft__sending_message = {
    WRITES_BY(send_parts_now, prepare_send_parts, IORING_OP_SENDMSG)};

static bool count_parts(struct weft__operation *operation)
{
    if (operation->result > 0)
        skip(gathering_of(operation), (size_t)operation->result);
    return count_progress(operation);
}

/* The try at a deadline takes no shortcut. */
static ssize_t send_unsplit_now(struct weft__operation *operation)
{
    return would_be_split(operation) ? -EMSGSIZE : send_parts_now(operation);
}

static const struct weft__operation_kind sending_parts = {
    WRITES_BY(send_unsplit_now, prepare_send_parts, IORING_OP_SENDMSG), .shortcut = would_be_split,
    .proceed = count_parts};

static bool add_up(const struct iovec *parts, size_t count, size_t *total)
{
    for (size_t i = 0; i < count; i++) {
        if (__builtin_add_overflow(*total, parts[i].iov_len, total))
            return false;
    }
    return *total <= SSIZE_MAX;
}

WEFT_ASYNC_DEFINE(ssize_t, weft__send_vectored,
                  ((weft_socket, socket), (const struct iovec *, parts), (size_t, count),
                   (size_t *, sent)),
                  (struct gathering gathering;))
{
    struct weft__operation *operation = &self->gathering.operation;

    WEFT_BEGIN;
    self->gathering =
        (struct gathering){.operation = {.kind = &sending_parts, .data = &self->gathering.message},
                           .next = self->parts,
                           .end = self->count ? self->parts + self->count : self->parts};
    if (!add_up(self->parts, self->count, &operation->size))
        WEFT_RETURN(-EINVAL);
    skip(&self->gathering, 0);
    WEFT_AWAIT(operation->result, weft__perform(self->socket.io, operation));
    WEFT_RETURN(report(operation, self->sent));
}

static void prepare_send_in_place(struct weft__operation *operation, struct io_uring_sqe *sqe)
{
    int index = weft__uring_buffer_index(operation->ring, operation->buffer);

    io_uring_prep_send_zc(sqe, operation->descriptor, unsent(operation), unsent_size(operation),
                          MSG_NOSIGNAL, index < 0 ? 0 : IORING_RECVSEND_FIXED_BUF);
    sqe->buf_index = index < 0 ? 0 : (uint16_t)index;
}

/* The socket may be of the wrong family, or the limit on locked memory may be reached. */
static bool copy_if_refused(struct weft__operation *operation)
{
    if (operation->result != -EOPNOTSUPP && operation->result != -ENOMEM &&
        operation->result != -ENOBUFS)
        return count_progress(operation);
    operation->kind = &sending_all;
    return true;
}

static const struct weft__operation_kind sending_in_place = {
    WRITES_BY(send_now, prepare_send_in_place, IORING_OP_SEND_ZC), .proceed = copy_if_refused,
    .lends_buffer = true};

/* The ring holds a buffer after the call has ended, when another runtime's might be gone. */
static bool can_lend(weft_buffer *buffer)
{
    return weft__buffer_of(buffer)->region->pool == &weft__own_backend()->buffers;
}

WEFT_ASYNC_DEFINE(ssize_t, weft__send_zero_copy,
                  ((weft_socket, socket), (weft_buffer **, buffer), (size_t *, sent)),
                  (struct weft__operation operation;))
{
    struct weft__operation *operation = &self->operation;

    WEFT_BEGIN;
    if (!*self->buffer || (*self->buffer)->length > (*self->buffer)->capacity)
        WEFT_RETURN(-EINVAL);
    *operation =
        (struct weft__operation){.kind = can_lend(*self->buffer) ? &sending_in_place : &sending_all,
                                 .data = (*self->buffer)->data,
                                 .size = (*self->buffer)->length,
                                 .buffer = *self->buffer};
    *self->buffer = NULL;
    WEFT_AWAIT(operation->result, weft__perform(self->socket.io, operation));
    weft_buffer_release(&operation->buffer);
    WEFT_RETURN(report(operation, self->sent));
}
