/* Pipes, and whatever else is read or written in order. */
#include "io/stream/pipe.h"

#include "io/core/control.h"

#include <limits.h>

int weft_pipe_create(weft_pipe *reader, weft_pipe *writer)
{
    return weft__open(&reader->io,
                      &(struct weft__opening){.kind = WEFT__OPEN_PIPE, .second = &writer->io});
}

int weft_pipe_open(weft_pipe *pipe, int descriptor)
{
    return weft__open(
        &pipe->io, &(struct weft__opening){.kind = WEFT__SHARE_AS_PIPE, .descriptor = descriptor});
}

static enum weft__opcode opcode_for(unsigned traits, bool is_write)
{
    if (traits & WEFT__NOT_SOCKET)
        return is_write ? WEFT__OP_WRITE : WEFT__OP_READ;
    return is_write ? WEFT__OP_SEND : WEFT__OP_RECEIVE;
}

WEFT_ASYNC_DEFINE(ssize_t, weft__transfer_once,
                  ((weft_io, io), (unsigned, traits), (bool, is_write), (void *, data),
                   (size_t, size)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    weft__operation_init(&self->operation, opcode_for(self->traits, self->is_write), self->data,
                         self->size);
    WEFT__PERFORM(&self->operation, self->io);
    WEFT_RETURN(self->operation.result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft_pipe_read, ((weft_pipe, pipe), (void *, data), (size_t, size)),
                  (ssize_t result;))
{
    WEFT_BEGIN;
    if (self->size == 0)
        WEFT_RETURN(-EINVAL);
    WEFT_AWAIT(self->result, weft__transfer_once(self->pipe.io, weft__traits_of(self->pipe.io),
                                                 false, self->data, self->size));
    WEFT_RETURN(self->result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__pipe_write,
                  ((weft_pipe, pipe), (const void *, data), (size_t, size), (size_t *, written)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    if (self->size > SSIZE_MAX)
        WEFT_RETURN(-EINVAL);
    weft__operation_init(&self->operation,
                         weft__traits_of(self->pipe.io) & WEFT__NOT_SOCKET ? WEFT__OP_WRITE_ALL
                                                                           : WEFT__OP_SEND_ALL,
                         self->data, self->size);
    WEFT__PERFORM(&self->operation, self->pipe.io);
    if (self->written)
        *self->written = self->operation.moved;
    WEFT_RETURN(self->operation.result);
}
