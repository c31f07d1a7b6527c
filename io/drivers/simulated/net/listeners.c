/* A listener keeps the server's ends that nobody has accepted yet. */
#include "io/drivers/simulated/net/listeners.h"

#include "io/drivers/simulated/disk/paths.h"
#include "io/drivers/simulated/net/streams.h"

enum {
    DEFAULT_BACKLOG = 4096
};

struct listener {
    struct socket socket;
    struct weft__list backlog;
    int waiting, most_waiting;

    /* For Unix. A path is found by the number of its file, so that it can be renamed or removed. */
    weft_address name;
    int64_t file;
};

static const struct object_methods methods;

static struct listener *listener_of(struct object *object)
{
    return WEFT__CONTAINER(object, struct listener, socket.object);
}

static struct end *first_waiting(const struct listener *listener)
{
    return WEFT__CONTAINER(listener->backlog.next, struct end, in_backlog);
}

static enum outcome attempt_accept(struct listener *listener, struct weft__operation *operation)
{
    if (listener->waiting == 0)
        return MUST_WAIT;

    struct end *end = first_waiting(listener);
    struct stream *stream =
        weft__sim_stream_create(listener->socket.object.machine, listener->socket.family, NULL);

    if (!stream)
        return weft__sim_finish(operation, -ENOMEM);
    weft__list_remove(&end->in_backlog);
    listener->waiting--;
    stream->socket.settings = listener->socket.settings;
    stream->socket.own = end->endpoint;
    stream->own_name = listener->name;
    weft__sim_attach_end(stream, end);
    *operation->opened = stream->socket.object.io;
    return weft__sim_finish(operation, 0);
}

static enum outcome attempt(struct object *object, struct weft__operation *operation)
{
    switch (operation->opcode) {
    case WEFT__OP_ACCEPT:
        return attempt_accept(listener_of(object), operation);
    case WEFT__OP_SEND ... WEFT__OP_SEND_FILE:
        return weft__sim_finish(operation, -EPIPE);
    default:
        return weft__sim_finish(operation, -ENOTCONN);
    }
}

static unsigned readiness(struct object *object)
{
    return listener_of(object)->waiting > 0 ? WEFT_READABLE : 0;
}

static int control(struct object *object, const struct weft__control *control)
{
    struct listener *listener = listener_of(object);

    if (control->kind != WEFT__GET_OWN_ADDRESS || listener->socket.family != AF_UNIX)
        return weft__sim_control_socket(&listener->socket, control);
    *control->address = listener->name;
    return 0;
}

static void close_listener(struct object *object)
{
    struct listener *listener = listener_of(object);

    weft__list_remove(&listener->socket.in_port);
    for (struct weft__list *link; (link = weft__list_take(&listener->backlog));)
        weft__sim_close_end(WEFT__CONTAINER(link, struct end, in_backlog), true);
}

static const struct object_methods methods = {attempt, readiness, control, close_listener};

/* As on Linux, a backlog holds one more than its limit. */
static bool has_room(const struct listener *listener)
{
    return listener->waiting <= listener->most_waiting;
}

static void add_waiting(struct listener *listener, struct end *end)
{
    end->crashes = end->machine->crashes;
    weft__sim_tune_end(end, &listener->socket.settings);
    weft__list_append(&listener->backlog, &end->in_backlog);
    listener->waiting++;
    weft__sim_mark_changed(&listener->socket.object);
}

static bool offer(struct end *server, bool *is_refused)
{
    struct socket *socket = weft__sim_find_bound(server->machine, LISTENER, &server->peer->endpoint,
                                                 &server->endpoint, NULL);

    *is_refused = !socket;
    if (!socket || !has_room(listener_of(&socket->object)))
        return false;
    add_waiting(listener_of(&socket->object), server);
    return true;
}

static int connect_by_tcp(struct stream *stream, const weft_address *address)
{
    struct socket *socket = &stream->socket;
    struct weft__machine *machine = socket->object.machine, *server;
    struct connection *connection;
    struct endpoint destination;
    int status = weft__sim_read_address(address, socket->family, &destination);

    if (status < 0)
        return status;
    if (!(server = weft__sim_destination_of(machine, &destination.ip)))
        return -EHOSTUNREACH;
    if (weft__sim_is_wildcard(&destination.ip))
        destination.ip = weft__sim_source_for(machine, &destination.ip);
    if (socket->own.port == 0 && (status = weft__sim_bind(socket, socket->own)) < 0)
        return status;
    if (weft__sim_is_wildcard(&socket->own.ip))
        socket->own.ip = weft__sim_source_for(machine, &destination.ip);
    if (weft__sim_is_loopback(&socket->own.ip) && server != machine)
        return -EINVAL;
    if (!(connection = weft__sim_connection_create(machine, server, true)))
        return -ENOMEM;
    connection->offer = offer;
    connection->ends[0].endpoint = socket->own;
    connection->ends[1].endpoint = destination;
    weft__sim_attach_end(stream, &connection->ends[0]);
    weft__sim_begin_handshake(connection);
    return 0;
}

/* Says whether the name is a path, and if so stores that with a terminator. */
static bool read_path(const weft_address *name, char path[sizeof name->un.sun_path + 1])
{
    size_t length = name->length - offsetof(struct sockaddr_un, sun_path);

    memcpy(path, name->un.sun_path, length);
    path[length] = '\0';
    return path[0] != '\0';
}

/* `file` is 0 for an abstract name. */
static struct listener *find_by_name(struct weft__machine *machine, const weft_address *name,
                                     int64_t file)
{
    WEFT__LIST_EACH(link, &machine->objects) {
        struct object *object = WEFT__CONTAINER(link, struct object, in_machine);

        if (object->methods == &methods && listener_of(object)->file == file &&
            (file > 0 || weft_address_equal(&listener_of(object)->name, name)))
            return listener_of(object);
    }
    return NULL;
}

static int connect_by_unix(struct stream *stream, const weft_address *name)
{
    struct weft__machine *machine = stream->socket.object.machine;
    char path[sizeof name->un.sun_path + 1];
    int64_t file = read_path(name, path) ? weft__sim_find_file(machine, path) : 0;
    struct listener *listener = file < 0 ? NULL : find_by_name(machine, name, file);
    struct connection *connection;

    if (!listener)
        return file < 0 ? (int)file : -ECONNREFUSED;
    if (!has_room(listener))
        return -EAGAIN;
    if (!(connection = weft__sim_connection_create(machine, machine, false)))
        return -ENOMEM;
    stream->peer_name = listener->name;
    weft__sim_join_ends(connection);
    weft__sim_attach_end(stream, &connection->ends[0]);
    add_waiting(listener, &connection->ends[1]);
    return 0;
}

static int bind_name(struct listener *listener, const weft_address *name)
{
    struct weft__machine *machine = listener->socket.object.machine;
    char path[sizeof name->un.sun_path + 1];

    if (read_path(name, path))
        listener->file = weft__sim_make_socket_file(machine, path);
    else if (find_by_name(machine, name, 0))
        listener->file = -EEXIST;
    if (listener->file < 0)
        return listener->file == -EEXIST ? -EADDRINUSE : (int)listener->file;
    listener->name = *name;
    return 0;
}

static int bind_address(struct socket *socket, const weft_address *address)
{
    struct endpoint endpoint;

    return weft__sim_read_address(address, socket->family, &endpoint)
               ?: weft__sim_bind(socket, endpoint);
}

static bool is_known_family(int family)
{
    return family == AF_INET || family == AF_INET6 || family == AF_UNIX;
}

int weft__sim_open_listener(struct weft__machine *machine, weft_io *io,
                            const struct weft__opening *opening)
{
    int family = opening->address->any.sa_family;

    if (!is_known_family(family))
        return -EAFNOSUPPORT;

    struct socket *socket = weft__sim_socket_create(machine, LISTENER, sizeof(struct listener),
                                                    &methods, family, opening->options);
    if (!socket)
        return -ENOMEM;

    struct listener *listener = listener_of(&socket->object);
    weft__list_init(&listener->backlog);
    listener->most_waiting = opening->options->backlog ?: DEFAULT_BACKLOG;
    return weft__sim_hand_out(socket, io,
                              family == AF_UNIX ? bind_name(listener, opening->address)
                                                : bind_address(socket, opening->address));
}

int weft__sim_open_client(struct weft__machine *machine, weft_io *io,
                          const struct weft__opening *opening)
{
    const weft_address *source = &opening->options->source;
    int family = opening->address->any.sa_family;

    if (!is_known_family(family))
        return -EAFNOSUPPORT;
    if (source->length > 0 && family == AF_UNIX)
        return -ENOTSUP;

    struct stream *stream = weft__sim_stream_create(machine, family, opening->options);
    if (!stream)
        return -ENOMEM;
    stream->connect = family == AF_UNIX ? connect_by_unix : connect_by_tcp;
    return weft__sim_hand_out(&stream->socket, io,
                              source->length > 0 ? bind_address(&stream->socket, source) : 0);
}
