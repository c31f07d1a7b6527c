/* UDP sockets, single datagrams and batches. */
#include "io/net/message.h"

#include <string.h>
#include <weft/udp.h>

int weft__udp_open(weft_socket *socket, const weft_address *address,
                   const weft_socket_options *options)
{
    *socket = (weft_socket){{0}};
    if (weft__address_is_valid(address) && !weft__address_is_ip(address))
        return -EAFNOSUPPORT;
    return weft__socket_open(socket, WEFT__DATAGRAMS, address, options);
}

int weft_udp_connect(weft_socket socket, const weft_address *peer)
{
    if (!weft__address_is_valid(peer))
        return -EINVAL;

    struct weft__handle *handle = weft__handle_retain(socket.io);
    return handle
               ? weft__release_after(handle, connect(handle->descriptor, &peer->any, peer->length))
               : -EBADF;
}

static struct msghdr message_from(struct iovec *part, weft_address *source)
{
    if (!source)
        return (struct msghdr){.msg_iov = part, .msg_iovlen = 1};
    return (struct msghdr){.msg_name = &source->any,
                           .msg_namelen = WEFT__ADDRESS_ROOM,
                           .msg_iov = part,
                           .msg_iovlen = 1};
}

/* Only after a datagram has come, since a receive that fails must change nothing. */
static void finish_source(weft_address *source, socklen_t length)
{
    source->length = length < WEFT__ADDRESS_ROOM ? length : WEFT__ADDRESS_ROOM;
    memset((char *)&source->un + source->length, 0, WEFT__ADDRESS_ROOM - source->length);
}

static struct msghdr message_to(struct iovec *part, const weft_address *destination)
{
    return (struct msghdr){.msg_name = destination->length ? (void *)&destination->any : NULL,
                           .msg_namelen = destination->length,
                           .msg_iov = part,
                           .msg_iovlen = 1};
}

WEFT_ASYNC_DEFINE(ssize_t, weft_recv_from,
                  ((weft_socket, socket), (void *, data), (size_t, size), (weft_address *, from)),
                  (struct weft__operation operation; struct msghdr message; struct iovec part;))
{
    WEFT_BEGIN;
    self->part = (struct iovec){self->data, weft__transfer_size(self->size)};
    self->message = message_from(&self->part, self->from);
    self->operation = (struct weft__operation){
        .kind = &weft__receiving_message, .data = &self->message, .size = self->part.iov_len};
    WEFT_AWAIT(self->operation.result, weft__perform(self->socket.io, &self->operation));
    if (self->from && (self->operation.result >= 0 || self->operation.result == -EMSGSIZE))
        finish_source(self->from, self->message.msg_namelen);
    WEFT_RETURN(self->operation.result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__send_to,
                  ((weft_socket, socket), (const void *, data), (size_t, size), (weft_address, to)),
                  (struct weft__operation operation; struct msghdr message; struct iovec part;))
{
    WEFT_BEGIN;
    if (!weft__address_is_valid(&self->to))
        WEFT_RETURN(-EINVAL);
    self->part = (struct iovec){(void *)self->data, self->size};
    self->message = message_to(&self->part, &self->to);
    self->operation =
        (struct weft__operation){.kind = &weft__sending_message, .data = &self->message};
    WEFT_AWAIT(self->operation.result, weft__perform(self->socket.io, &self->operation));
    WEFT_RETURN(self->operation.result);
}

static ssize_t receive_batch(struct weft__operation *operation)
{
    weft_datagram *datagrams = operation->data;
    struct mmsghdr messages[WEFT_DATAGRAMS_MAX];
    struct iovec parts[WEFT_DATAGRAMS_MAX];

    for (size_t i = 0; i < operation->size; i++) {
        parts[i] = (struct iovec){datagrams[i].data, datagrams[i].capacity};
        messages[i] = (struct mmsghdr){message_from(&parts[i], &datagrams[i].peer), 0};
    }

    int count = weft__system_status(
        recvmmsg(operation->descriptor, messages, (unsigned)operation->size, MSG_DONTWAIT, NULL));
    for (size_t i = 0; i < operation->size && (int)i < count; i++) {
        datagrams[i].length = messages[i].msg_len;
        datagrams[i].is_truncated = messages[i].msg_hdr.msg_flags & MSG_TRUNC;
        finish_source(&datagrams[i].peer, messages[i].msg_hdr.msg_namelen);
    }
    return count;
}

static ssize_t send_batch(struct weft__operation *operation)
{
    const weft_datagram *datagrams = operation->data;
    struct mmsghdr messages[WEFT_DATAGRAMS_MAX];
    struct iovec parts[WEFT_DATAGRAMS_MAX];
    unsigned count = 0;

    for (; count < operation->size && datagrams[count].peer.length <= WEFT__ADDRESS_ROOM; count++) {
        parts[count] = (struct iovec){datagrams[count].data, datagrams[count].length};
        messages[count] = (struct mmsghdr){message_to(&parts[count], &datagrams[count].peer), 0};
    }
    if (count == 0)
        return -EINVAL;
    return weft__system_result(
        sendmmsg(operation->descriptor, messages, count, MSG_DONTWAIT | MSG_NOSIGNAL));
}

/* On a TCP socket. `offset` marks the result as a count of bytes. */
static ssize_t absorb_as_datagram(struct weft__operation *operation, const char *data, size_t size)
{
    weft_datagram *first = operation->data;

    first->length = size < first->capacity ? size : first->capacity;
    if (first->length > 0)
        memcpy(first->data, data, first->length);
    first->is_truncated = false;
    finish_source(&first->peer, 0);
    operation->offset = 1;
    return (ssize_t)first->length;
}

static bool count_absorbed(struct weft__operation *operation)
{
    if (operation->offset)
        operation->result = 1;
    return false;
}

static const struct weft__operation_kind receiving_batch = {.attempt = receive_batch,
                                                            .absorb = absorb_as_datagram,
                                                            .proceed = count_absorbed,
                                                            .events = POLLIN,
                                                            .is_exclusive = true};
static const struct weft__operation_kind sending_batch = {
    .attempt = send_batch, .events = POLLOUT, .is_exclusive = true};

WEFT_ASYNC(int, move_batch,
           ((weft_socket, socket), (const struct weft__operation_kind *, kind),
            (const weft_datagram *, datagrams), (size_t, count)),
           (struct weft__operation operation;))
{
    WEFT_BEGIN;
    if (self->count == 0)
        WEFT_RETURN(-EINVAL);
    self->operation = (struct weft__operation){
        .kind = self->kind,
        .data = (void *)self->datagrams,
        .size = self->count < WEFT_DATAGRAMS_MAX ? self->count : WEFT_DATAGRAMS_MAX};
    WEFT_AWAIT(self->operation.result, weft__perform(self->socket.io, &self->operation));
    WEFT_RETURN((int)self->operation.result);
}

WEFT_ASYNC_DEFINE(int, weft_recv_batch,
                  ((weft_socket, socket), (weft_datagram *, datagrams), (size_t, count)),
                  (int moved;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(self->moved,
               move_batch(self->socket, &receiving_batch, self->datagrams, self->count));
    WEFT_RETURN(self->moved);
}

WEFT_ASYNC_DEFINE(int, weft_send_batch,
                  ((weft_socket, socket), (const weft_datagram *, datagrams), (size_t, count)),
                  (int moved;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(self->moved, move_batch(self->socket, &sending_batch, self->datagrams, self->count));
    WEFT_RETURN(self->moved);
}
