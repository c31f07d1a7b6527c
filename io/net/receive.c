/* Receiving: into the caller's memory, or into a pooled buffer. */
#include "io/net/message.h"
#include "io/uring/receiver.h"
#include "io/uring/ring.h"

#include <limits.h>

static void spare_first_try(const struct weft__operation *operation, struct io_uring_sqe *sqe)
{
    if (operation->handle->is_drained &&
        weft__backend_has(operation->ring->base.backend, WEFT__POLL_FIRST))
        sqe->ioprio |= IORING_RECVSEND_POLL_FIRST;
}

static bool judge_length(struct weft__operation *operation)
{
    weft__operation_note_read(operation, operation->size);
    if (weft__unlikely(operation->result > (ssize_t)operation->size))
        operation->result = -EMSGSIZE;
    return false;
}

static ssize_t receive_now(struct weft__operation *operation)
{
    return weft__system_result(recv(operation->descriptor, operation->data, operation->size,
                                    weft__receive_flags(operation) | MSG_DONTWAIT));
}

static void prepare_receive(struct weft__operation *operation, struct io_uring_sqe *sqe)
{
    io_uring_prep_recv(sqe, operation->descriptor, operation->data, operation->size,
                       weft__receive_flags(operation));
    spare_first_try(operation, sqe);
}

ssize_t weft__absorb(struct weft__operation *operation, const char *data, size_t size)
{
    size = size < operation->size ? size : operation->size;
    memcpy(operation->data, data, size);
    return (ssize_t)size;
}

static const struct weft__operation_kind receiving = {.attempt = receive_now,
                                                      .absorb = weft__absorb,
                                                      .prepare = prepare_receive,
                                                      .proceed = judge_length,
                                                      .opcode = IORING_OP_RECV,
                                                      .events = POLLIN,
                                                      .is_exclusive = true};

WEFT_ASYNC_DEFINE(ssize_t, weft_recv, ((weft_socket, socket), (void *, data), (size_t, size)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    if (weft__unlikely(self->size == 0))
        WEFT_RETURN(-EINVAL);
    self->operation = (struct weft__operation){
        .kind = &receiving, .data = self->data, .size = weft__transfer_size(self->size)};
    WEFT_AWAIT(self->operation.result, weft__perform(self->socket.io, &self->operation));
    WEFT_RETURN(self->operation.result);
}

static ssize_t receive_parts_now(struct weft__operation *operation)
{
    return weft__system_result(recvmsg(operation->descriptor, operation->data,
                                       weft__receive_flags(operation) | MSG_DONTWAIT));
}

static void prepare_receive_parts(struct weft__operation *operation, struct io_uring_sqe *sqe)
{
    io_uring_prep_recvmsg(sqe, operation->descriptor, operation->data,
                          (unsigned)weft__receive_flags(operation));
    spare_first_try(operation, sqe);
}

static ssize_t absorb_parts(struct weft__operation *operation, const char *data, size_t size)
{
    struct msghdr *message = operation->data;
    size_t done = 0;

    for (size_t i = 0; i < message->msg_iovlen; i++) {
        const struct iovec *part = &message->msg_iov[i];
        size_t length = part->iov_len < size - done ? part->iov_len : size - done;

        if (length > 0)
            memcpy(part->iov_base, data + done, length);
        done += length;
    }
    message->msg_namelen = 0;
    return (ssize_t)done;
}

const struct weft__operation_kind weft__receiving_message = {.attempt = receive_parts_now,
                                                             .absorb = absorb_parts,
                                                             .prepare = prepare_receive_parts,
                                                             .proceed = judge_length,
                                                             .opcode = IORING_OP_RECVMSG,
                                                             .events = POLLIN,
                                                             .is_exclusive = true};

static size_t room_in(const struct msghdr *message)
{
    size_t room = 0;

    for (size_t i = 0; i < message->msg_iovlen; i++)
        room = weft__transfer_size(room + weft__transfer_size(message->msg_iov[i].iov_len));
    return room;
}

WEFT_ASYNC_DEFINE(ssize_t, weft_recv_vectored,
                  ((weft_socket, socket), (const struct iovec *, parts), (size_t, count)),
                  (struct weft__operation operation; struct msghdr message;))
{
    WEFT_BEGIN;
    self->message = (struct msghdr){.msg_iov = (struct iovec *)self->parts,
                                    .msg_iovlen = self->count < IOV_MAX ? self->count : IOV_MAX};
    self->operation = (struct weft__operation){
        .kind = &weft__receiving_message, .data = &self->message, .size = room_in(&self->message)};
    if (self->operation.size == 0)
        WEFT_RETURN(-EINVAL);
    WEFT_AWAIT(self->operation.result, weft__perform(self->socket.io, &self->operation));
    WEFT_RETURN(self->operation.result);
}

static ssize_t receive_pooled_now(struct weft__operation *operation)
{
    if (!(operation->buffer = weft__buffer_take(operation->size)))
        return -ENOMEM;
    operation->data = operation->buffer->data;

    ssize_t result = receive_now(operation);
    if (result <= 0)
        weft_buffer_release(&operation->buffer);
    return result;
}

static void prepare_receive_pooled(struct weft__operation *operation, struct io_uring_sqe *sqe)
{
    operation->data = NULL;
    prepare_receive(operation, sqe);
    sqe->flags |= IOSQE_BUFFER_SELECT;
    sqe->buf_group = WEFT__RECEIVE_GROUP;
}

static const struct weft__operation_kind receiving_when_ready = {
    .attempt = receive_pooled_now, .proceed = judge_length, .events = POLLIN, .is_exclusive = true};

/* Each receive tries once, so a request that ends at once cannot make it spin. */
static bool start_reading_ahead(struct weft__operation *operation)
{
    operation->result = -EINTR;
    return operation->offset++ == 0 &&
           weft__backend_has(weft__own_backend(), WEFT__BUFFER_RINGS | WEFT__MULTISHOT_RECEIVE) &&
           weft__receiver_start(operation);
}

static bool judge_pooled(struct weft__operation *operation)
{
    struct weft__handle *handle = operation->handle;

    if (weft__likely(operation->result != -ENOBUFS) || !operation->ring) {
        judge_length(operation);
        handle->short_messages =
            handle->is_drained && !weft__is_read_ahead(operation) ? handle->short_messages + 1 : 0;
        return false;
    }
    if (!weft__buffer_ring_meet_shortage(weft__own_ring()))
        operation->kind = &receiving_when_ready;
    return true;
}

static const struct weft__operation_kind receiving_pooled = {.attempt = receive_pooled_now,
                                                             .prepare = prepare_receive_pooled,
                                                             .shortcut = start_reading_ahead,
                                                             .proceed = judge_pooled,
                                                             .takes_buffer = true,
                                                             .opcode = IORING_OP_RECV,
                                                             .features = WEFT__BUFFER_RINGS,
                                                             .events = POLLIN,
                                                             .is_exclusive = true};

WEFT_ASYNC_DEFINE(ssize_t, weft_recv_pooled, ((weft_socket, socket), (weft_buffer **, buffer)),
                  (struct weft__operation operation;))
{
    struct weft__operation *operation = &self->operation;

    WEFT_BEGIN;
    *operation =
        (struct weft__operation){.kind = &receiving_pooled, .size = WEFT__RECEIVE_BUFFER_SIZE};
    WEFT_AWAIT(operation->result, weft__perform(self->socket.io, operation));
    if (weft__likely(operation->result > 0)) {
        operation->buffer->length = (size_t)operation->result;
        *self->buffer = operation->buffer;
    } else {
        weft_buffer_release(&operation->buffer);
    }
    WEFT_RETURN(operation->result);
}
