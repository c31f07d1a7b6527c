/* Making sockets, and the calls on them that never wait. */
#include "io/net/socket.h"

#include "base/sized.h"
#include "io/core/address.h"

#include <limits.h>
#include <string.h>

static bool are_valid(const weft_socket_options *options)
{
    return !WEFT__HAS_UNKNOWN_FIELDS(options) && options->backlog >= 0 &&
           options->receive_buffer >= 0 && options->send_buffer >= 0 && options->keep_alive >= 0 &&
           (options->source.length == 0 || weft__address_is_valid(&options->source));
}

int weft__socket_open(weft_socket *socket, enum weft__opening_kind kind,
                      const weft_address *address, const weft_socket_options *options)
{
    *socket = (weft_socket){{0}};
    if (!weft__address_is_valid(address) || !are_valid(options))
        return -EINVAL;
    return weft__open(
        &socket->io, &(struct weft__opening){.kind = kind, .address = address, .options = options});
}

int weft__listen(weft_socket *listener, const weft_address *address,
                 const weft_socket_options *options)
{
    return weft__socket_open(listener, WEFT__OPEN_LISTENER, address, options);
}

int weft_socket_pair(weft_socket *first, weft_socket *second)
{
    return weft__open(
        &first->io, &(struct weft__opening){.kind = WEFT__OPEN_SOCKET_PAIR, .second = &second->io});
}

int weft_socket_adopt(weft_socket *socket, int descriptor)
{
    return weft__open(
        &socket->io, &(struct weft__opening){.kind = WEFT__ADOPT_SOCKET, .descriptor = descriptor});
}

int weft_socket_shutdown(weft_socket socket, int how)
{
    return weft__control(socket.io, &(struct weft__control){.kind = WEFT__SHUT_DOWN, .how = how});
}

int weft_socket_address(weft_socket socket, weft_address *address)
{
    memset(address, 0, sizeof *address);
    return weft__control(
        socket.io, &(struct weft__control){.kind = WEFT__GET_OWN_ADDRESS, .address = address});
}

int weft_socket_peer_address(weft_socket socket, weft_address *address)
{
    memset(address, 0, sizeof *address);
    return weft__control(
        socket.io, &(struct weft__control){.kind = WEFT__GET_PEER_ADDRESS, .address = address});
}

int weft_socket_set_option(weft_socket socket, int level, int name, const void *value, size_t size)
{
    if (size > INT_MAX)
        return -EINVAL;
    return weft__control(socket.io,
                         &(struct weft__control){.kind = WEFT__SET_OPTION,
                                                 .option = {level, name, (void *)value, size}});
}

int weft_socket_get_option(weft_socket socket, int level, int name, void *value, size_t size)
{
    return weft__control(
        socket.io,
        &(struct weft__control){.kind = WEFT__GET_OPTION,
                                .option = {level, name, value, size < INT_MAX ? size : INT_MAX}});
}
