/* Making connections, from either end. */
#include "io/core/perform.h"
#include "io/net/socket.h"

WEFT_ASYNC_DEFINE(int, weft_accept, ((weft_socket, listener), (weft_socket *, peer)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    *self->peer = (weft_socket){{0}};
    WEFT__RETURN_PERFORMED(self->listener.io, .opcode = WEFT__OP_ACCEPT, .opened = &self->peer->io);
}

WEFT_ASYNC_DEFINE(int, weft__connect,
                  ((weft_socket *, socket), (weft_address, address),
                   (weft_socket_options, options)),
                  (struct weft__operation operation; weft_socket made;))
{
    WEFT_BEGIN;
    *self->socket = (weft_socket){{0}};
    WEFT__CHECKPOINT();
    WEFT_RETURN_IF_ERROR(
        weft__socket_open(&self->made, WEFT__OPEN_CLIENT, &self->address, &self->options));
    self->operation =
        (struct weft__operation){.opcode = WEFT__OP_CONNECT, .destination = &self->address};
    WEFT__PERFORM(&self->operation, self->made.io);
    if (self->operation.result < 0)
        weft_close(self->made);
    else
        *self->socket = self->made;
    WEFT_RETURN((int)self->operation.result);
}
