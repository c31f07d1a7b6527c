/* UDP sockets, single datagrams and batches. */
#include "base/sized.h"
#include "io/core/address.h"
#include "io/core/perform.h"
#include "io/net/socket.h"

int weft__udp_open(weft_socket *socket, const weft_address *address,
                   const weft_socket_options *options)
{
    *socket = (weft_socket){{0}};
    if (weft__address_is_valid(address) && !weft__address_is_ip(address))
        return -EAFNOSUPPORT;
    return weft__socket_open(socket, WEFT__OPEN_DATAGRAMS, address, options);
}

int weft_udp_connect(weft_socket socket, const weft_address *peer)
{
    if (!weft__address_is_valid(peer))
        return -EINVAL;
    return weft__control(socket.io, &(struct weft__control){.kind = WEFT__SET_PEER, .peer = peer});
}

WEFT_ASYNC_DEFINE(ssize_t, weft_recv_from,
                  ((weft_socket, socket), (void *, data), (size_t, size), (weft_address *, from)),
                  (struct weft__operation operation; struct iovec part;))
{
    WEFT_BEGIN;
    self->part = (struct iovec){self->data, self->size};
    WEFT__RETURN_PERFORMED(self->socket.io, .opcode = WEFT__OP_RECEIVE_PARTS, .size = self->size,
                           .parts = {&self->part, 1, 0}, .source = self->from);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__send_to,
                  ((weft_socket, socket), (const void *, data), (size_t, size), (weft_address, to)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    if (!weft__address_is_valid(&self->to))
        WEFT_RETURN(-EINVAL);
    WEFT__RETURN_PERFORMED(self->socket.io, .opcode = WEFT__OP_SEND_TO, .data = (void *)self->data,
                           .size = self->size, .destination = &self->to);
}

static size_t batch_length(size_t count)
{
    return count < WEFT_DATAGRAMS_MAX ? count : WEFT_DATAGRAMS_MAX;
}

WEFT_ASYNC_DEFINE(int, weft_recv_batch,
                  ((weft_socket, socket), (weft_datagram *, datagrams), (size_t, count)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    if (self->count == 0)
        WEFT_RETURN(-EINVAL);
    WEFT__RETURN_PERFORMED(self->socket.io, .opcode = WEFT__OP_RECEIVE_BATCH,
                           .batch = {self->datagrams, batch_length(self->count)});
}

WEFT_ASYNC_DEFINE(int, weft_send_batch,
                  ((weft_socket, socket), (const weft_datagram *, datagrams), (size_t, count)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    if (self->count == 0)
        WEFT_RETURN(-EINVAL);
    WEFT__RETURN_PERFORMED(self->socket.io, .opcode = WEFT__OP_SEND_BATCH,
                           .batch = {(weft_datagram *)self->datagrams, batch_length(self->count)});
}

int weft_udp_disconnect(weft_socket socket)
{
    return weft__control(socket.io, &(struct weft__control){.kind = WEFT__CLEAR_PEER});
}

int weft_udp_enable(weft_socket socket, unsigned features)
{
    if (features & ~(unsigned)(WEFT_UDP_ADDRESSES | WEFT_UDP_TRAFFIC_CLASS | WEFT_UDP_COALESCING))
        return -EINVAL;
    return weft__control(
        socket.io, &(struct weft__control){.kind = WEFT__ENABLE_DETAILS, .features = features});
}

WEFT_ASYNC_DEFINE(int, weft_recv_packets,
                  ((weft_socket, socket), (weft_packet *, packets), (size_t, count)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    if (self->count == 0)
        WEFT_RETURN(-EINVAL);
    WEFT__RETURN_PERFORMED(self->socket.io, .opcode = WEFT__OP_RECEIVE_PACKETS,
                           .packets = {self->packets, batch_length(self->count)});
}

static bool may_send(const weft_packet *packet)
{
    return packet->peer.length <= WEFT__ADDRESS_ROOM && !WEFT__HAS_UNKNOWN_FIELDS(packet) &&
           (packet->local.length == 0 || weft__address_is_ip(&packet->local));
}

WEFT_ASYNC_DEFINE(int, weft_send_packets,
                  ((weft_socket, socket), (const weft_packet *, packets), (size_t, count)),
                  (struct weft__operation operation;))
{
    size_t good = 0;

    WEFT_BEGIN;
    while (good < batch_length(self->count) && may_send(&self->packets[good]))
        good++;
    if (good == 0)
        WEFT_RETURN(-EINVAL);
    WEFT__RETURN_PERFORMED(self->socket.io, .opcode = WEFT__OP_SEND_PACKETS,
                           .packets = {(weft_packet *)self->packets, good});
}
