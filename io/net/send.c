/* Sending on a connection. */
#include "io/core/perform.h"

#include <limits.h>

static ssize_t report(const struct weft__operation *operation, size_t *sent)
{
    if (sent)
        *sent = operation->moved;
    return operation->result;
}

WEFT_ASYNC_DEFINE(ssize_t, weft_send, ((weft_socket, socket), (const void *, data), (size_t, size)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    weft__operation_init(&self->operation, WEFT__OP_SEND, self->data, self->size);
    WEFT__PERFORM(&self->operation, self->socket.io);
    WEFT_RETURN(self->operation.result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__send_all,
                  ((weft_socket, socket), (const void *, data), (size_t, size), (size_t *, sent)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    if (weft__unlikely(self->size > SSIZE_MAX))
        WEFT_RETURN(-EINVAL);
    weft__operation_init(&self->operation, WEFT__OP_SEND_ALL, self->data, self->size);
    WEFT__PERFORM(&self->operation, self->socket.io);
    WEFT_RETURN(report(&self->operation, self->sent));
}

WEFT_ASYNC_DEFINE(ssize_t, weft__send_vectored,
                  ((weft_socket, socket), (const struct iovec *, parts), (size_t, count),
                   (size_t *, sent)),
                  (struct weft__operation operation;))
{
    struct weft__operation *operation = &self->operation;

    WEFT_BEGIN;
    ssize_t size = weft__cursor_init(&operation->parts, self->parts, self->count);
    WEFT_RETURN_IF_ERROR(size);
    weft__operation_init(operation, WEFT__OP_SEND_PARTS, NULL, (size_t)size);
    WEFT__PERFORM(operation, self->socket.io);
    WEFT_RETURN(report(operation, self->sent));
}

WEFT_ASYNC_DEFINE(ssize_t, weft__send_zero_copy,
                  ((weft_socket, socket), (weft_buffer **, buffer), (size_t *, sent)),
                  (struct weft__operation operation;))
{
    struct weft__operation *operation = &self->operation;

    WEFT_BEGIN;
    if (!*self->buffer || (*self->buffer)->length > (*self->buffer)->capacity)
        WEFT_RETURN(-EINVAL);
    operation->buffer = *self->buffer;
    *self->buffer = NULL;
    weft__operation_init(operation, WEFT__OP_SEND_BUFFER, operation->buffer->data,
                         operation->buffer->length);
    WEFT__PERFORM(operation, self->socket.io);
    weft_buffer_release(&operation->buffer);
    WEFT_RETURN(report(operation, self->sent));
}
