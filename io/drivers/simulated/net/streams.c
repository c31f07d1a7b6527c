/* Opening, controlling and closing streams. transfers.c moves their bytes. */
#include "io/drivers/simulated/net/streams.h"

#include "io/drivers/simulated/net/transfers.h"

#include <linux/tcp.h>

/* The C library's header names these states, but it conflicts with the kernel's, and lacks the
 * count of acknowledged bytes. */
enum {
    TCP_ESTABLISHED = 1,
    TCP_FIN_WAIT1 = 4,
    TCP_FIN_WAIT2 = 5,
    TCP_CLOSE = 7,
    TCP_CLOSE_WAIT = 8,
    TCP_LAST_ACK = 9,
};

enum {
    PIPE_CAPACITY = 64 * 1024
};

static const struct object_methods methods;

static struct stream *stream_of(struct object *object)
{
    return WEFT__CONTAINER(object, struct stream, socket.object);
}

static bool is_pipe(const struct stream *stream)
{
    return stream->socket.family == AF_UNSPEC;
}

static enum outcome attempt_connect(struct stream *stream, struct weft__operation *operation)
{
    int status = stream->end ? 0 : stream->connect(stream, operation->destination);

    if (status < 0 || stream->end->is_established)
        return weft__sim_finish(operation, status);
    return stream->end->is_reset ? weft__sim_finish(operation, stream->end->error) : MUST_WAIT;
}

static enum outcome attempt_copy(struct stream *stream, struct weft__operation *operation)
{
    struct object *other = weft__sim_other_object(operation);

    if (!other)
        return weft__sim_finish(operation, -ECANCELED);
    if (operation->opcode == WEFT__OP_SEND_FILE)
        return weft__sim_send_file(stream->end, other, operation);
    if (operation->opcode == WEFT__OP_SPLICE_IN)
        return weft__sim_splice(stream->end, stream_of(other)->end, operation);
    return weft__sim_splice(stream_of(other)->end, stream->end, operation);
}

static enum outcome attempt_hang_up(const struct end *end, struct weft__operation *operation)
{
    return end->is_reset || end->has_ended_input || weft__sim_input_has_ended(end)
               ? weft__sim_finish(operation, 0)
               : MUST_WAIT;
}

static enum outcome attempt(struct object *object, struct weft__operation *operation)
{
    struct stream *stream = stream_of(object);

    switch (operation->opcode) {
    case WEFT__OP_RECEIVE:
    case WEFT__OP_RECEIVE_POOLED:
    case WEFT__OP_RECEIVE_PARTS:
    case WEFT__OP_RECEIVE_DESCRIPTORS:
    case WEFT__OP_READ:
        return stream->can_read ? weft__sim_receive(stream->end, operation)
                                : weft__sim_finish(operation, -EBADF);
    case WEFT__OP_SEND_DESCRIPTORS:
        if (operation->passed.count > 0)
            return weft__sim_finish(operation, -ENOTSUP);
        __attribute__((fallthrough));
    case WEFT__OP_SEND ... WEFT__OP_SEND_TO:
    case WEFT__OP_WRITE:
    case WEFT__OP_WRITE_ALL:
        return stream->can_write ? weft__sim_send(stream->end, operation)
                                 : weft__sim_finish(operation, -EBADF);
    case WEFT__OP_SEND_FILE:
    case WEFT__OP_SPLICE_IN:
    case WEFT__OP_SPLICE_OUT:
        return attempt_copy(stream, operation);
    case WEFT__OP_CONNECT:
        return attempt_connect(stream, operation);
    case WEFT__OP_HANG_UP:
        return attempt_hang_up(stream->end, operation);
    case WEFT__OP_READ_AT ... WEFT__OP_WRITE_DURABLY:
        return weft__sim_finish(operation, -ESPIPE);
    case WEFT__OP_ACCEPT:
        return weft__sim_finish(operation, -EINVAL);
    default:
        return weft__sim_finish(operation, -ENOTSUP);
    }
}

static unsigned readiness(struct object *object)
{
    const struct stream *stream = stream_of(object);
    const struct end *end = stream->end;
    bool has_no_more = end->has_ended_input || weft__sim_input_has_ended(end);

    if (end->is_reset)
        return WEFT_READABLE | WEFT_WRITABLE;
    return (has_no_more || weft__sim_input_size(end) > 0 ? WEFT_READABLE : 0) |
           (stream->can_write && (end->has_ended_output || weft__sim_output_room(end) > 0)
                ? WEFT_WRITABLE
                : 0);
}

static int shut_down(struct end *end, int how)
{
    if (how != SHUT_RD && how != SHUT_WR && how != SHUT_RDWR)
        return -EINVAL;
    if (end->is_reset && end->connection->is_tcp)
        return -ENOTCONN;
    end->has_ended_input |= how != SHUT_WR;
    if (how != SHUT_RD)
        weft__sim_end_output(end);
    weft__sim_mark_changed(end->object);
    return 0;
}

static bool is_delivering_end(const struct end *end)
{
    return !end->is_reset && end->has_ended_output && end->acknowledged <= end->written;
}

static uint8_t tcp_state_of(const struct end *end)
{
    bool has_input_ended = weft__sim_input_has_ended(end);

    if (is_delivering_end(end))
        return has_input_ended ? TCP_LAST_ACK : TCP_FIN_WAIT1;
    if (end->is_reset || (end->has_ended_output && has_input_ended))
        return TCP_CLOSE;
    if (end->has_ended_output)
        return TCP_FIN_WAIT2;
    return has_input_ended ? TCP_CLOSE_WAIT : TCP_ESTABLISHED;
}

static int measure_pipe(const struct stream *reader, const struct weft__handle *writer)
{
    const struct object *peer = reader->end->peer->object;

    return reader->can_read && peer && weft__handle_find(peer->io) == writer
               ? (int)weft__sim_input_size(reader->end)
               : -EINVAL;
}

static int control_tcp(struct stream *stream, const struct weft__control *control)
{
    struct end *end = stream->end;

    if (control->kind == WEFT__GET_PEER_ADDRESS && !end->is_reset) {
        *control->address = weft__sim_write_address(&end->peer->endpoint, stream->socket.family);
        return 0;
    }
    if (control->kind == WEFT__MEASURE_DELIVERY) {
        *control->acknowledged = end->acknowledged;
        return !is_delivering_end(end);
    }
    if (control->kind == WEFT__GET_OPTION && control->option.level == IPPROTO_TCP &&
        control->option.name == TCP_INFO) {
        struct tcp_info info = {.tcpi_state = tcp_state_of(end),
                                .tcpi_bytes_acked = end->acknowledged};

        return weft__sim_give_option(control, &info, sizeof info);
    }
    return weft__sim_control_socket(&stream->socket, control);
}

static int control(struct object *object, const struct weft__control *control)
{
    struct stream *stream = stream_of(object);
    bool is_unix = stream->socket.family == AF_UNIX;

    if (is_pipe(stream))
        return control->kind == WEFT__MEASURE_PIPE ? measure_pipe(stream, control->writer)
                                                   : -ENOTSOCK;
    if (control->kind == WEFT__SHUT_DOWN)
        return shut_down(stream->end, control->how);
    if (is_unix &&
        (control->kind == WEFT__GET_OWN_ADDRESS || control->kind == WEFT__GET_PEER_ADDRESS)) {
        *control->address =
            control->kind == WEFT__GET_OWN_ADDRESS ? stream->own_name : stream->peer_name;
        return 0;
    }

    int result =
        is_unix ? weft__sim_control_socket(&stream->socket, control) : control_tcp(stream, control);
    if (control->kind == WEFT__SET_OPTION) {
        weft__sim_attach_end(stream, stream->end);
        weft__sim_transmit(stream->end->peer);
        weft__sim_mark_changed(object);
    }
    return result;
}

static void close_stream(struct object *object)
{
    struct stream *stream = stream_of(object);
    const struct linger *linger = &stream->socket.settings.linger;

    weft__list_remove(&stream->socket.in_port);
    /* A pipe's writer never hears of unread bytes, only that the reader has gone. */
    if (stream->end && is_pipe(stream))
        weft__sim_reset_end(stream->end->peer, 0);
    if (stream->end)
        weft__sim_close_end(stream->end, stream->socket.family != AF_UNIX && linger->l_onoff &&
                                             linger->l_linger == 0);
}

static const struct object_methods methods = {attempt, readiness, control, close_stream};

struct stream *weft__sim_stream_create(struct weft__machine *machine, int family,
                                       const weft_socket_options *options)
{
    struct socket *socket = weft__sim_socket_create(machine, CONNECTED, sizeof(struct stream),
                                                    &methods, family, options);

    if (!socket)
        return NULL;

    struct stream *stream = stream_of(&socket->object);
    stream->can_read = stream->can_write = true;
    stream->own_name = stream->peer_name =
        (weft_address){.length = sizeof(sa_family_t), .any.sa_family = AF_UNIX};
    return stream;
}

void weft__sim_tune_end(struct end *end, const struct settings *settings)
{
    const int *values = settings->values;

    end->send_buffer = (size_t)values[SEND_BUFFER];
    end->receive_buffer = (size_t)values[RECEIVE_BUFFER];
    weft__sim_set_keep_alive(
        end, (struct keep_alive){values[KEEPS_ALIVE] ? WEFT_SECONDS(values[KEEP_ALIVE_SECONDS]) : 0,
                                 WEFT_SECONDS(values[PROBE_SECONDS]), values[PROBE_COUNT]});
}

void weft__sim_attach_end(struct stream *stream, struct end *end)
{
    stream->end = end;
    end->object = &stream->socket.object;
    weft__sim_tune_end(end, &stream->socket.settings);
}

int weft__sim_open_pair(struct weft__machine *machine, weft_io *io,
                        const struct weft__opening *opening)
{
    static const weft_socket_options for_pipes = {.send_buffer = PIPE_CAPACITY};
    bool makes_pipe = opening->kind == WEFT__OPEN_PIPE;
    struct connection *connection = NULL;
    struct stream *streams[2];

    for (int side = 0; side < 2; side++)
        streams[side] = weft__sim_stream_create(machine, makes_pipe ? AF_UNSPEC : AF_UNIX,
                                                makes_pipe ? &for_pipes : NULL);
    if (streams[0] && streams[1] &&
        (connection = weft__sim_connection_create(machine, machine, false))) {
        weft__sim_join_ends(connection);
        weft__sim_attach_end(streams[0], &connection->ends[0]);
        weft__sim_attach_end(streams[1], &connection->ends[1]);
        streams[0]->can_write = streams[1]->can_read = !makes_pipe;
    }
    for (int side = 0; side < 2; side++) {
        if (streams[side])
            weft__sim_hand_out(&streams[side]->socket, side ? opening->second : io,
                               connection ? 0 : -ENOMEM);
    }
    return connection ? 0 : -ENOMEM;
}

void weft__sim_reset_connections(struct weft__machine *machine, const struct weft__machine *other)
{
    WEFT__LIST_EACH(link, &machine->objects) {
        struct object *object = WEFT__CONTAINER(link, struct object, in_machine);
        struct end *end = object->methods == &methods ? stream_of(object)->end : NULL;

        if (end && end->connection->is_tcp && end->peer->machine == other) {
            weft__sim_reset_end(end, -ECONNRESET);
            weft__sim_reset_end(end->peer, -ECONNRESET);
        }
    }
    weft__sim_settle(machine->world);
}
