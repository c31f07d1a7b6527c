/* Making sockets. Any thread may call these. */
#pragma once

#include "io/net/address.h"
#include "io/operation.h"

#include <weft/socket.h>

enum weft__socket_role {
    WEFT__LISTENER,
    WEFT__CLIENT,
    WEFT__DATAGRAMS
};

/* Makes a socket for talking to or at `address`, and binds it: a client only to the `source` among
 * its options, and the others to `address`. A listener listens. Returns 0 or a negative errno. */
int weft__socket_open(weft_socket *socket, enum weft__socket_role role, const weft_address *address,
                      const weft_socket_options *options);

/* The `absorb` of a receive whose room is `size` bytes at `data`. */
ssize_t weft__absorb(struct weft__operation *operation, const char *data, size_t size);

/* A datagram that does not fit reports its whole length, which tells it from a short one. */
static inline int weft__receive_flags(const struct weft__operation *operation)
{
    return operation->handle->traits & WEFT__STREAM ? 0 : MSG_TRUNC;
}

/* Turns the result of a system call on a retained handle into a status, before the release can
 * change errno. */
static inline int weft__release_after(struct weft__handle *handle, int result)
{
    int status = weft__system_status(result);

    weft__handle_release(handle);
    return status;
}
