/* Making sockets, and the calls on them that never wait. */
#include "io/net/socket.h"

#include "base/sized.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

enum {
    ALWAYS = SOCK_NONBLOCK | SOCK_CLOEXEC
};

static unsigned traits_of(int type, bool is_tcp)
{
    /* A Unix stream's reads also stop short where descriptors were sent. */
    return WEFT__POLLABLE | (type == SOCK_STREAM ? WEFT__STREAM : 0) |
           (is_tcp ? WEFT__SHORT_READ_DRAINS : 0);
}

static bool are_valid(const weft_socket_options *options)
{
    return !WEFT__HAS_UNKNOWN_FIELDS(options) && options->backlog >= 0 &&
           options->receive_buffer >= 0 && options->send_buffer >= 0 && options->keep_alive >= 0 &&
           options->keep_alive <= WEFT_SECONDS(INT32_MAX) &&
           (options->source.length == 0 || weft__address_is_valid(&options->source));
}

static int configure(int descriptor, enum weft__socket_role role, const weft_address *address,
                     const weft_socket_options *options)
{
    bool is_ip = weft__address_is_ip(address), is_tcp = is_ip && role != WEFT__DATAGRAMS;
    int idle_seconds = (int)((options->keep_alive + WEFT_SECONDS(1) - 1) / WEFT_SECONDS(1));
    const struct {
        bool applies;
        int level, name, value;
    } settings[] = {
        {is_tcp && role == WEFT__LISTENER, SOL_SOCKET, SO_REUSEADDR, 1},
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

    const weft_address *own = role == WEFT__CLIENT ? &options->source : address;
    if (own->length > 0 && bind(descriptor, &own->any, own->length) < 0)
        return -errno;
    if (role == WEFT__LISTENER && listen(descriptor, options->backlog ?: INT_MAX) < 0)
        return -errno;
    return 0;
}

int weft__socket_open(weft_socket *opened, enum weft__socket_role role, const weft_address *address,
                      const weft_socket_options *options)
{
    int type = role == WEFT__DATAGRAMS ? SOCK_DGRAM : SOCK_STREAM;

    *opened = (weft_socket){{0}};
    if (!weft__address_is_valid(address) || !are_valid(options))
        return -EINVAL;

    int descriptor = socket(address->any.sa_family, type | ALWAYS, 0);
    if (descriptor < 0)
        return -errno;

    int status = configure(descriptor, role, address, options);
    if (status < 0) {
        close(descriptor);
        return status;
    }
    return weft__handle_open(&opened->io, descriptor,
                             traits_of(type, type == SOCK_STREAM && weft__address_is_ip(address)));
}

int weft__listen(weft_socket *listener, const weft_address *address,
                 const weft_socket_options *options)
{
    return weft__socket_open(listener, WEFT__LISTENER, address, options);
}

int weft_socket_pair(weft_socket *first, weft_socket *second)
{
    unsigned traits = traits_of(SOCK_STREAM, false);
    int ends[2];

    *first = *second = (weft_socket){{0}};
    if (socketpair(AF_UNIX, SOCK_STREAM | ALWAYS, 0, ends) < 0)
        return -errno;
    return weft__handle_open_pair(&first->io, &second->io, ends, traits);
}

int weft_socket_adopt(weft_socket *socket, int descriptor)
{
    int type, protocol, flags;
    socklen_t size = sizeof(int);

    *socket = (weft_socket){{0}};
    if (getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &size) < 0 ||
        getsockopt(descriptor, SOL_SOCKET, SO_PROTOCOL, &protocol, &size) < 0 ||
        (flags = fcntl(descriptor, F_GETFL)) < 0 ||
        fcntl(descriptor, F_SETFL, flags | O_NONBLOCK) < 0 ||
        fcntl(descriptor, F_SETFD, FD_CLOEXEC) < 0)
        return -errno;
    return weft__handle_adopt(&socket->io, descriptor,
                              traits_of(type, type == SOCK_STREAM && protocol == IPPROTO_TCP));
}

int weft_socket_shutdown(weft_socket socket, int how)
{
    struct weft__handle *handle = weft__handle_retain(socket.io);

    return handle ? weft__release_after(handle, shutdown(handle->descriptor, how)) : -EBADF;
}

static int read_address(weft_socket socket, weft_address *address, bool is_own)
{
    struct weft__handle *handle = weft__handle_retain(socket.io);
    socklen_t length = WEFT__ADDRESS_ROOM;

    memset(address, 0, sizeof *address);
    if (!handle)
        return -EBADF;

    int status = weft__release_after(
        handle, is_own ? getsockname(handle->descriptor, &address->any, &length)
                       : getpeername(handle->descriptor, &address->any, &length));
    if (status == 0)
        address->length = length < WEFT__ADDRESS_ROOM ? length : WEFT__ADDRESS_ROOM;
    return status;
}

int weft_socket_address(weft_socket socket, weft_address *address)
{
    return read_address(socket, address, true);
}

int weft_socket_peer_address(weft_socket socket, weft_address *address)
{
    return read_address(socket, address, false);
}

int weft_socket_set_option(weft_socket socket, int level, int name, const void *value, size_t size)
{
    if (size > INT_MAX)
        return -EINVAL;

    struct weft__handle *handle = weft__handle_retain(socket.io);
    return handle ? weft__release_after(
                        handle, setsockopt(handle->descriptor, level, name, value, (socklen_t)size))
                  : -EBADF;
}

int weft_socket_get_option(weft_socket socket, int level, int name, void *value, size_t size)
{
    struct weft__handle *handle = weft__handle_retain(socket.io);
    socklen_t length = size < INT_MAX ? (socklen_t)size : INT_MAX;

    if (!handle)
        return -EBADF;

    int status =
        weft__release_after(handle, getsockopt(handle->descriptor, level, name, value, &length));
    return status < 0 ? status : (int)length;
}
