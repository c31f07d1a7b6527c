/* The operations and requests on a UDP socket. A send never waits. */
#include "io/drivers/simulated/net/datagrams.h"

#include "io/drivers/simulated/memory.h"
#include "io/drivers/simulated/net/delivery.h"

#include <stdlib.h>

enum {
    LARGEST_DATAGRAM = 65507,
    MOST_SEGMENTS = 64,
};

static struct udp *udp_of(struct object *object)
{
    return WEFT__CONTAINER(object, struct udp, socket.object);
}

static int take_error(struct udp *udp)
{
    int error = udp->error;

    udp->error = 0;
    return error;
}

static int read_destination(const struct udp *udp, const weft_address *address,
                            struct endpoint *destination)
{
    int status = weft__sim_read_address(address, udp->socket.family, destination);

    if (status < 0 || destination->port == 0)
        return status ?: -EINVAL;
    if (weft__sim_is_broadcast(&destination->ip) && !udp->socket.settings.values[MAY_BROADCAST])
        return -EACCES;
    if (weft__sim_is_wildcard(&destination->ip))
        destination->ip = weft__sim_source_for(udp->socket.object.machine, &destination->ip);
    return 0;
}

/* Fills in all but the header's size. */
static int address_datagram(const struct udp *udp, const weft_packet *details,
                            struct datagram *header)
{
    struct weft__machine *machine = udp->socket.object.machine;
    struct endpoint local = udp->socket.own;
    int status = 0;

    *header = (struct datagram){.sender = machine, .destination = udp->peer};
    if (details->peer.length > 0)
        status = read_destination(udp, &details->peer, &header->destination);
    else if (udp->peer.port == 0)
        status = -EDESTADDRREQ;
    if (status == 0 && details->local.length > 0)
        status = weft__sim_read_address(&details->local, AF_INET6, &local);
    if (status < 0)
        return status;
    if (weft__sim_is_wildcard(&local.ip) || weft__sim_is_for_many(&local.ip))
        local.ip = weft__sim_source_for(machine, &header->destination.ip);
    else if (weft__sim_destination_of(machine, &local.ip) != machine ||
             (weft__sim_is_loopback(&local.ip) && !weft__sim_is_for_many(&header->destination.ip) &&
              weft__sim_destination_of(machine, &header->destination.ip) != machine))
        return -EINVAL;
    header->source = (struct endpoint){local.ip, udp->socket.own.port};
    header->traffic_class =
        details->traffic_class
            ?: (uint8_t)udp->socket.settings
                   .values[weft__sim_is_ipv4(&local.ip) ? IPV4_TRAFFIC_CLASS : IPV6_TRAFFIC_CLASS];
    return 0;
}

/* Sends `details->length` bytes from `parts`. Returns 0 or a negative errno. */
static int send_packet(struct udp *udp, const weft_packet *details, struct weft__cursor *parts)
{
    size_t left = details->length, segment = details->segment_size ?: left;
    struct datagram header;
    int status = address_datagram(udp, details, &header) ?: take_error(udp);

    if (status < 0 || left > LARGEST_DATAGRAM)
        return status ?: -EMSGSIZE;
    if (left > segment * MOST_SEGMENTS)
        return -EINVAL;
    do {
        header.size = weft__sim_smaller(segment, left);
        status = weft__sim_send_datagram(udp, &header, parts);
    } while (status == 0 && (left -= header.size) > 0);
    return status;
}

static enum outcome send_one(struct udp *udp, struct weft__operation *operation)
{
    weft_packet details = {.length = operation->size};
    struct iovec single;
    struct weft__cursor parts;

    if (operation->opcode == WEFT__OP_SEND_TO)
        details.peer = *operation->destination;
    weft__sim_parts_of(operation, &single, &parts);

    int status = send_packet(udp, &details, &parts);
    operation->moved = status < 0 ? 0 : operation->size;
    return weft__sim_finish(operation, status < 0 ? status : (ssize_t)operation->size);
}

static enum outcome send_several(struct udp *udp, struct weft__operation *operation)
{
    bool is_batch = operation->opcode == WEFT__OP_SEND_BATCH;
    size_t count = is_batch ? operation->batch.count : operation->packets.count, sent = 0;
    int status = 0;

    for (; status == 0 && sent < count; sent += status == 0) {
        const weft_datagram *plain = is_batch ? &operation->batch.datagrams[sent] : NULL;
        weft_packet packet = plain ? (weft_packet){plain->data, plain->length, .peer = plain->peer}
                                   : operation->packets.list[sent];
        struct iovec part = {packet.data, packet.length};

        status = send_packet(udp, &packet, &(struct weft__cursor){&part, 1, 0});
    }
    return weft__sim_finish(operation, sent > 0 ? (ssize_t)sent : status);
}

static ssize_t receive_one(struct udp *udp, struct weft__operation *operation)
{
    const struct datagram *first = WEFT__CONTAINER(udp->queue.next, struct datagram, in_queue);
    ssize_t result = first->size > operation->size ? -EMSGSIZE : (ssize_t)first->size;
    struct iovec single;
    struct weft__cursor room;

    if (result > 0) {
        if (!weft__sim_room_of(operation, &single, &room))
            return -ENOMEM;
        weft__sim_scatter(&room, first->data, first->size);
    }
    if (operation->opcode == WEFT__OP_RECEIVE_PARTS && operation->source)
        *operation->source = weft__sim_write_address(&first->source, udp->socket.family);
    free(weft__sim_take_datagram(udp));
    return result;
}

static void describe(const struct udp *udp, const struct datagram *datagram, weft_packet *packet)
{
    struct endpoint destination = {.ip = datagram->destination.ip}, local = destination;
    int family = udp->socket.family;

    *packet = (weft_packet){.data = packet->data,
                            .length = weft__sim_smaller(datagram->size, packet->capacity),
                            .capacity = packet->capacity,
                            .peer = weft__sim_write_address(&datagram->source, family),
                            .is_truncated = datagram->size > packet->capacity};
    if (packet->length > 0)
        memcpy(packet->data, datagram->data, packet->length);
    if (udp->features & WEFT_UDP_TRAFFIC_CLASS)
        packet->traffic_class = datagram->traffic_class;
    if (!(udp->features & WEFT_UDP_ADDRESSES))
        return;
    if (weft__sim_is_for_many(&local.ip))
        local.ip = weft__sim_source_for(udp->socket.object.machine, &datagram->source.ip);
    packet->destination = weft__sim_write_address(&destination, family);
    if (!IN6_IS_ADDR_MULTICAST(&destination.ip))
        packet->local = weft__sim_write_address(&local, family);
    packet->interface = weft__sim_is_loopback(&local.ip) ? LOOPBACK_INTERFACE : NETWORK_INTERFACE;
}

static ssize_t receive_several(struct udp *udp, struct weft__operation *operation)
{
    bool is_batch = operation->opcode == WEFT__OP_RECEIVE_BATCH;
    size_t count = is_batch ? operation->batch.count : operation->packets.count, taken = 0;

    for (struct datagram *datagram; taken < count && (datagram = weft__sim_take_datagram(udp));
         taken++) {
        if (is_batch) {
            weft_datagram *plain = &operation->batch.datagrams[taken];
            weft_packet packet = {.data = plain->data, .capacity = plain->capacity};

            describe(udp, datagram, &packet);
            plain->length = packet.length;
            plain->is_truncated = packet.is_truncated;
            plain->peer = packet.peer;
        } else {
            describe(udp, datagram, &operation->packets.list[taken]);
        }
        free(datagram);
    }
    return (ssize_t)taken;
}

static enum outcome receive(struct udp *udp, struct weft__operation *operation,
                            ssize_t (*take)(struct udp *, struct weft__operation *))
{
    if (udp->error)
        return weft__sim_finish(operation, take_error(udp));
    return weft__list_is_empty(&udp->queue) ? MUST_WAIT
                                            : weft__sim_finish(operation, take(udp, operation));
}

static enum outcome attempt(struct object *object, struct weft__operation *operation)
{
    struct udp *udp = udp_of(object);

    switch (operation->opcode) {
    case WEFT__OP_RECEIVE ... WEFT__OP_RECEIVE_PARTS:
        return receive(udp, operation, receive_one);
    case WEFT__OP_RECEIVE_BATCH:
    case WEFT__OP_RECEIVE_PACKETS:
        return receive(udp, operation, receive_several);
    case WEFT__OP_SEND ... WEFT__OP_SEND_TO:
        return send_one(udp, operation);
    case WEFT__OP_SEND_BATCH:
    case WEFT__OP_SEND_PACKETS:
        return send_several(udp, operation);
    default:
        return weft__sim_finish(operation, -EOPNOTSUPP);
    }
}

static unsigned readiness(struct object *object)
{
    const struct udp *udp = udp_of(object);

    return WEFT_WRITABLE | (udp->error || !weft__list_is_empty(&udp->queue) ? WEFT_READABLE : 0);
}

static int change_membership(struct udp *udp, const struct weft__control *control)
{
    struct group_req request;
    weft_address address = {.length = sizeof address.v6};
    struct endpoint group;

    if (control->option.size < sizeof request)
        return -EINVAL;
    memcpy(&request, control->option.value, sizeof request);
    memcpy(&address.v6, &request.gr_group, sizeof address.v6);
    if (weft__sim_read_address(&address, udp->socket.family, &group) < 0 ||
        !weft__sim_is_for_many(&group.ip))
        return -EINVAL;

    int place = weft__sim_find_group(udp, &group.ip);
    if (control->option.name == MCAST_LEAVE_GROUP) {
        if (place < 0)
            return -EADDRNOTAVAIL;
        udp->groups[place] = udp->groups[--udp->group_count];
        return 0;
    }
    if (place >= 0 || udp->group_count == WEFT__SIM_MOST_GROUPS)
        return place >= 0 ? -EADDRINUSE : -ENOBUFS;
    udp->groups[udp->group_count++] = group.ip;
    return 0;
}

static bool is_about_membership(const struct weft__control *control)
{
    return (control->option.level == IPPROTO_IP || control->option.level == IPPROTO_IPV6) &&
           (control->option.name == MCAST_JOIN_GROUP || control->option.name == MCAST_LEAVE_GROUP);
}

static int control(struct object *object, const struct weft__control *control)
{
    struct udp *udp = udp_of(object);
    struct endpoint endpoint = udp->socket.own;
    int status = 0;

    if (control->kind == WEFT__SET_PEER) {
        if ((status = read_destination(udp, control->peer, &endpoint)) == 0)
            udp->peer = endpoint;
    } else if (control->kind == WEFT__CLEAR_PEER) {
        udp->peer.port = 0;
    } else if (control->kind == WEFT__ENABLE_DETAILS) {
        udp->features |= control->features;
    } else if (control->kind == WEFT__GET_PEER_ADDRESS && udp->peer.port) {
        *control->address = weft__sim_write_address(&udp->peer, udp->socket.family);
    } else if (control->kind == WEFT__GET_OWN_ADDRESS && udp->peer.port &&
               weft__sim_is_wildcard(&endpoint.ip)) {
        endpoint.ip = weft__sim_source_for(object->machine, &udp->peer.ip);
        *control->address = weft__sim_write_address(&endpoint, udp->socket.family);
    } else if (control->kind == WEFT__SET_OPTION && is_about_membership(control)) {
        status = change_membership(udp, control);
    } else {
        status = weft__sim_control_socket(&udp->socket, control);
    }
    return status;
}

static void close_udp(struct object *object)
{
    struct udp *udp = udp_of(object);

    weft__list_remove(&udp->socket.in_port);
    for (struct datagram *datagram; (datagram = weft__sim_take_datagram(udp));)
        free(datagram);
}

int weft__sim_open_datagrams(struct weft__machine *machine, weft_io *io,
                             const struct weft__opening *opening)
{
    static const struct object_methods methods = {attempt, readiness, control, close_udp};
    int family = opening->address->any.sa_family;
    struct socket *socket = weft__sim_socket_create(machine, DATAGRAMS, sizeof(struct udp),
                                                    &methods, family, opening->options);
    struct endpoint endpoint;

    if (!socket)
        return -ENOMEM;
    weft__list_init(&udp_of(&socket->object)->queue);
    return weft__sim_hand_out(socket, io,
                              weft__sim_read_address(opening->address, family, &endpoint)
                                  ?: weft__sim_bind(socket, endpoint));
}
