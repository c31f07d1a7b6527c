/* The system calls that make, connect and configure sockets. */
#include "io/drivers/posix/sockets.h"

#include "io/core/address.h"
#include "io/drivers/posix/descriptor.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

enum {
    ALWAYS = SOCK_NONBLOCK | SOCK_CLOEXEC,
    LONGEST_KEEP_ALIVE = 32767, /* seconds; Linux refuses more */
};

static unsigned traits_of(int type, bool is_tcp)
{
    /* Only on TCP does a short read prove that the socket is empty. A read from a Unix stream also
     * stops short where descriptors were sent. */
    return WEFT__POLLABLE | (type == SOCK_STREAM ? WEFT__STREAM : 0) |
           (is_tcp ? WEFT__SHORT_READ_DRAINS : 0);
}

static int configure(int descriptor, const struct weft__opening *opening)
{
    enum weft__opening_kind kind = opening->kind;
    const weft_address *address = opening->address;
    const weft_socket_options *options = opening->options;
    bool is_ip = weft__address_is_ip(address), is_tcp = is_ip && kind != WEFT__OPEN_DATAGRAMS;
    int idle_seconds = options->keep_alive < WEFT_SECONDS(LONGEST_KEEP_ALIVE)
                           ? (int)((options->keep_alive + WEFT_SECONDS(1) - 1) / WEFT_SECONDS(1))
                           : LONGEST_KEEP_ALIVE;
    const struct {
        bool applies;
        int level, name, value;
    } settings[] = {
        {is_tcp && kind == WEFT__OPEN_LISTENER, SOL_SOCKET, SO_REUSEADDR, 1},
        {is_ip && options->reuse_port, SOL_SOCKET, SO_REUSEPORT, 1},
        {is_ip && options->broadcast, SOL_SOCKET, SO_BROADCAST, 1},
        {options->receive_buffer > 0, SOL_SOCKET, SO_RCVBUF, options->receive_buffer},
        {options->send_buffer > 0, SOL_SOCKET, SO_SNDBUF, options->send_buffer},
        {is_tcp && !options->nagle, IPPROTO_TCP, TCP_NODELAY, 1},
        {is_tcp && options->keep_alive > 0, SOL_SOCKET, SO_KEEPALIVE, 1},
        {is_tcp && options->keep_alive > 0, IPPROTO_TCP, TCP_KEEPIDLE, idle_seconds},
        {address->any.sa_family == AF_INET6, IPPROTO_IPV6, IPV6_V6ONLY, options->v6_only},
    };

    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        if (settings[i].applies && setsockopt(descriptor, settings[i].level, settings[i].name,
                                              &settings[i].value, sizeof(int)) < 0)
            return -errno;
    }

    const weft_address *own = kind == WEFT__OPEN_CLIENT ? &options->source : address;
    if (own->length > 0 && bind(descriptor, &own->any, own->length) < 0)
        return -errno;
    if (kind == WEFT__OPEN_LISTENER && listen(descriptor, options->backlog ?: INT_MAX) < 0)
        return -errno;
    return 0;
}

int weft__open_socket(weft_io *io, const struct weft__opening *opening)
{
    int type = opening->kind == WEFT__OPEN_DATAGRAMS ? SOCK_DGRAM : SOCK_STREAM;
    bool is_tcp = type == SOCK_STREAM && weft__address_is_ip(opening->address);
    int descriptor = socket(opening->address->any.sa_family, type | ALWAYS, 0);

    if (descriptor < 0)
        return -errno;

    int status = configure(descriptor, opening);
    if (status == 0)
        return weft__open_descriptor(io, descriptor, traits_of(type, is_tcp));
    close(descriptor);
    return status;
}

int weft__open_socket_pair(weft_io *first, weft_io *second)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | ALWAYS, 0, ends) < 0)
        return -errno;
    return weft__open_descriptor_pair(first, second, ends, traits_of(SOCK_STREAM, false));
}

static int set_blocking(int descriptor, bool blocks)
{
    int flags = fcntl(descriptor, F_GETFL);

    return weft__system_status(
        flags < 0 ? flags
                  : fcntl(descriptor, F_SETFL, blocks ? flags & ~O_NONBLOCK : flags | O_NONBLOCK));
}

static int read_number(int descriptor, int name)
{
    int value;

    return getsockopt(descriptor, SOL_SOCKET, name, &value, &(socklen_t){sizeof value}) < 0 ? -errno
                                                                                            : value;
}

/* This ignores a failure, which costs only speed. The socket already has its handle, or has been
 * accepted. */
static void set_nodelay(int descriptor)
{
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

int weft__adopt_socket(weft_io *io, int descriptor)
{
    int type = read_number(descriptor, SO_TYPE);
    int protocol = type < 0 ? type : read_number(descriptor, SO_PROTOCOL);
    int status = protocol < 0 ? protocol : set_blocking(descriptor, false);
    bool is_tcp = type == SOCK_STREAM && protocol == IPPROTO_TCP;

    if (status < 0 || (status = weft__system_status(fcntl(descriptor, F_SETFD, FD_CLOEXEC))) < 0)
        return status;
    status = weft__adopt_descriptor(io, descriptor,
                                    traits_of(type, is_tcp) | (is_tcp ? WEFT__OLD_BACKLOG : 0));
    if (status == 0 && is_tcp)
        set_nodelay(descriptor);
    return status;
}

int weft__make_socket_blocking(int descriptor)
{
    struct weft__handle *handle = weft__handle_at((uint32_t)descriptor);
    int listens = read_number(descriptor, SO_ACCEPTCONN), status = 0;

    if (listens != 0 || !handle)
        return listens < 0 && listens != -ENOTSOCK ? listens : 0;
    weft__lock(&handle->lock);
    if (handle->is_occupied) {
        weft__add_trait(handle, WEFT__MADE_BLOCKING);
        status = set_blocking(descriptor, true);
    }
    weft__unlock(&handle->lock);
    return status;
}

int weft__restore_nonblocking(struct weft__handle *handle)
{
    if (!(weft__load(&handle->traits, RELAXED) & WEFT__MADE_BLOCKING))
        return 0;

    int status = set_blocking(weft__descriptor_in(handle), false);
    if (status == 0)
        weft__remove_trait(handle, WEFT__MADE_BLOCKING);
    return status;
}

static int read_address(int descriptor, weft_address *address, bool is_own)
{
    socklen_t length = WEFT__ADDRESS_ROOM;

    if ((is_own ? getsockname(descriptor, &address->any, &length)
                : getpeername(descriptor, &address->any, &length)) < 0)
        return -errno;
    address->length = length < WEFT__ADDRESS_ROOM ? length : WEFT__ADDRESS_ROOM;
    return 0;
}

/* Linux gives up a port that it chose itself when the socket disconnects, so this binds it again.
 */
static int clear_peer(int descriptor)
{
    int type = read_number(descriptor, SO_TYPE);
    weft_address before = {0}, after = {0};

    /* The same call would abort a TCP connection. */
    if (type != SOCK_DGRAM)
        return type < 0 ? type : -EOPNOTSUPP;

    int status = read_address(descriptor, &before, true);
    status =
        status
            ?: weft__system_status(connect(descriptor, &(struct sockaddr){.sa_family = AF_UNSPEC},
                                           sizeof(struct sockaddr)));
    status = status ?: read_address(descriptor, &after, true);
    if (status < 0 || !weft__address_is_ip(&after) || after.v4.sin_port == before.v4.sin_port)
        return status;
    after.v4.sin_port = before.v4.sin_port;
    return weft__system_status(bind(descriptor, &after.any, after.length));
}

static int read_option(int descriptor, const struct weft__control *control)
{
    socklen_t length = (socklen_t)control->option.size;

    if (getsockopt(descriptor, control->option.level, control->option.name, control->option.value,
                   &length) < 0)
        return -errno;
    return (int)length;
}

static int write_option(struct weft__handle *handle, const struct weft__control *control)
{
    if (control->option.level == SOL_SOCKET && control->option.name == SO_LINGER)
        weft__add_trait(handle, WEFT__EXPOSED);
    if (control->option.level == IPPROTO_TCP && control->option.name == TCP_NODELAY)
        weft__remove_trait(handle, WEFT__OLD_BACKLOG);
    return weft__system_status(setsockopt(weft__descriptor_in(handle), control->option.level,
                                          control->option.name, control->option.value,
                                          (socklen_t)control->option.size));
}

int weft__control_socket(struct weft__handle *handle, const struct weft__control *control)
{
    int descriptor = weft__descriptor_in(handle);

    switch (control->kind) {
    case WEFT__SHUT_DOWN:
        return weft__system_status(shutdown(descriptor, control->how));
    case WEFT__GET_OWN_ADDRESS:
    case WEFT__GET_PEER_ADDRESS:
        return read_address(descriptor, control->address, control->kind == WEFT__GET_OWN_ADDRESS);
    case WEFT__SET_PEER:
        return weft__system_status(connect(descriptor, &control->peer->any, control->peer->length));
    case WEFT__CLEAR_PEER:
        return clear_peer(descriptor);
    case WEFT__SET_OPTION:
        return write_option(handle, control);
    case WEFT__GET_OPTION:
        return read_option(descriptor, control);
    default:
        return -ENOTSUP;
    }
}

/* Linux passes on the errors of a connection that died in the backlog, which say nothing about the
 * listener. The manual also lists EOPNOTSUPP, but a socket that cannot accept gives that for ever.
 */
static bool is_peers_failure(int error)
{
    switch (error) {
    case ECONNABORTED:
    case EHOSTDOWN:
    case EHOSTUNREACH:
    case ENETDOWN:
    case ENETUNREACH:
    case ENONET:
    case ENOPROTOOPT:
    case EPROTO:
        return true;
    default:
        return false;
    }
}

ssize_t weft__attempt_accept(struct weft__operation *operation)
{
    unsigned traits = weft__load(&operation->handle->traits, RELAXED);
    int descriptor = accept4(weft__descriptor_of(operation), NULL, NULL, ALWAYS);

    if (descriptor < 0 && is_peers_failure(errno))
        return WEFT__ATTEMPT_AGAIN;
    if (weft__unlikely(traits & WEFT__OLD_BACKLOG)) {
        if (descriptor >= 0)
            set_nodelay(descriptor);
        else if (errno == EAGAIN)
            weft__remove_trait(operation->handle, WEFT__OLD_BACKLOG);
    }
    /* The connection inherits the listener's other traits. It needs WEFT__EXPOSED, because the
     * kernel passes on an SO_LINGER that the program has set on the listener. */
    return weft__open_descriptor(
        operation->opened, descriptor,
        traits & ~(unsigned)(WEFT__REPLICA | WEFT__INHERITED | WEFT__OLD_BACKLOG));
}

/* If nobody listens on a local port, the kernel may choose that same port as the source, and TCP
 * then joins the socket to itself. */
static int refuse_self_connection(int descriptor, const weft_address *destination)
{
    weft_address own = {0}, peer = {0};

    if (!weft__address_is_ip(destination))
        return 0;

    int status = read_address(descriptor, &own, true);
    if (status < 0 || own.v4.sin_port != destination->v4.sin_port)
        return status;
    /* The destination may be a wildcard, for which the kernel has chosen an address. */
    if ((status = read_address(descriptor, &peer, false)) < 0 || own.length != peer.length ||
        memcmp(&own.any, &peer.any, own.length) != 0)
        return status;
    /* A reset leaves no TIME_WAIT to keep the port from the server that is expected there. */
    setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
               sizeof(struct linger));
    return -ECONNREFUSED;
}

/* Each attempt calls connect again, which on a non-blocking socket reports how the first call is
 * getting on. */
ssize_t weft__attempt_connect(struct weft__operation *operation)
{
    const weft_address *address = operation->destination;
    int descriptor = weft__descriptor_of(operation);

    if (connect(descriptor, &address->any, address->length) == 0 || errno == EISCONN)
        return refuse_self_connection(descriptor, address);
    return errno == EALREADY ? -EINPROGRESS : -errno;
}
