/* Receiving: into the caller's memory, or into a pooled buffer. */
#include "io/core/buffer.h"
#include "io/core/perform.h"

WEFT_ASYNC_DEFINE(ssize_t, weft_recv, ((weft_socket, socket), (void *, data), (size_t, size)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    if (weft__unlikely(self->size == 0))
        WEFT_RETURN(-EINVAL);
    weft__operation_init(&self->operation, WEFT__OP_RECEIVE, self->data, self->size);
    WEFT__PERFORM(&self->operation, self->socket.io);
    WEFT_RETURN(self->operation.result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft_recv_pooled, ((weft_socket, socket), (weft_buffer **, buffer)),
                  (struct weft__operation operation;))
{
    struct weft__operation *operation = &self->operation;

    WEFT_BEGIN;
    weft__operation_init(operation, WEFT__OP_RECEIVE_POOLED, NULL, WEFT__RECEIVE_BUFFER_SIZE);
    WEFT__PERFORM(operation, self->socket.io);
    if (weft__likely(operation->result > 0)) {
        operation->buffer->length = (size_t)operation->result;
        *self->buffer = operation->buffer;
    }
    WEFT_RETURN(operation->result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft_recv_vectored,
                  ((weft_socket, socket), (const struct iovec *, parts), (size_t, count)),
                  (struct weft__operation operation;))
{
    struct weft__operation *operation = &self->operation;

    WEFT_BEGIN;
    *operation = (struct weft__operation){.opcode = WEFT__OP_RECEIVE_PARTS};

    ssize_t room =
        weft__cursor_init(&operation->parts, self->parts,
                          self->count < WEFT__MOST_PARTS ? self->count : WEFT__MOST_PARTS);
    if (room <= 0)
        WEFT_RETURN(-EINVAL);
    operation->size = (size_t)room;
    WEFT__PERFORM(operation, self->socket.io);
    WEFT_RETURN(operation->result);
}
