/* Connecting. A repeated non-blocking connect says how the first is getting on, and unlike a ring's
 * request it can be left and taken up again on another worker. */
#include "io/net/socket.h"

/* Stands in for -EAGAIN, which would mean waiting: nothing says when a Unix listener has room. */
#define BACKLOG_IS_FULL (-EXFULL)

static ssize_t connect_now(struct weft__operation *operation)
{
    const weft_address *address = operation->data;

    if (connect(operation->descriptor, &address->any, address->length) == 0 || errno == EISCONN)
        return 0;
    if (errno == EINPROGRESS || errno == EALREADY)
        return -EAGAIN;
    return errno == EAGAIN ? BACKLOG_IS_FULL : -errno;
}

static const struct weft__operation_kind connecting = {.attempt = connect_now, .events = POLLOUT};

WEFT_ASYNC_DEFINE(int, weft__connect,
                  ((weft_socket *, socket), (weft_address, address),
                   (weft_socket_options, options)),
                  (struct weft__operation operation; weft_socket made; ssize_t result;))
{
    WEFT_BEGIN;
    *self->socket = (weft_socket){{0}};
    WEFT__CHECKPOINT();
    self->result = weft__socket_open(&self->made, WEFT__CLIENT, &self->address, &self->options);
    if (self->result < 0)
        WEFT_RETURN((int)self->result);
    self->operation = (struct weft__operation){.kind = &connecting, .data = &self->address};
    WEFT_AWAIT(self->result, weft__perform(self->made.io, &self->operation));
    if (self->result < 0)
        weft_close(self->made);
    else
        *self->socket = self->made;
    WEFT_RETURN(self->result == BACKLOG_IS_FULL ? -EAGAIN : (int)self->result);
}
