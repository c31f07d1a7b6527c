/* The transport of a custom stream: the program's methods or, where one is missing, the inner
 * stream.
 *
 * If a call to the program's function finds no memory for its frame, the task unwinds, but a
 * stream's calls promise -ENOMEM instead. So each method runs as the only branch of a join, which
 * turns that failure into the error. A method may never suspend, so each call also counts against
 * the task's budget. */
#include "io/stream/stream.h"

#include <weft/select.h>

enum {
    FIRST_ROOM = 16 * 1024,
    LEAST_ROOM = 4096,
};

/* In an async function, awaits a method and returns its error. */
#define TRY_METHOD(result, ...)                                                    \
    do {                                                                           \
        WEFT__CHECKPOINT();                                                        \
        WEFT_TRY(weft_join_all(WEFT_BRANCH(&(result), weft_invoke(__VA_ARGS__)))); \
        WEFT_RETURN_IF_ERROR(result);                                              \
    } while (0)

static weft_stream *inner_of(const struct weft__stream *stream)
{
    return (weft_stream *)stream->inner;
}

/* Receives from the inner stream by taking over its buffer, so the outer stream holds no memory
 * while it waits. */
WEFT_ASYNC(ssize_t, receive_from,
           ((struct weft__stream *, inner), (struct weft__byte_queue *, queue)), (ssize_t result;))
{
    struct weft__stream *inner = self->inner;

    WEFT_BEGIN;
    WEFT__HOLD_ROLE(inner, WEFT__READER)
    if ((self->result = (ssize_t)weft__bytes_length(&inner->input)) == 0)
        WEFT_TRY(self->result, weft__stream_fill(inner));
    WEFT_RETURN(weft__bytes_move(self->queue, &inner->input, inner->io) ?: self->result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__custom_receive,
                  ((struct weft__stream *, stream), (struct weft__byte_queue *, queue)),
                  (ssize_t result;))
{
    const struct weft__stream *stream = self->stream;
    struct weft__byte_queue *queue = self->queue;

    WEFT_BEGIN;
    if (!stream->methods->read) {
        if (!stream->inner)
            WEFT_RETURN(-EBADF);
        WEFT_AWAIT(self->result, receive_from(stream->inner, queue));
        WEFT_RETURN(self->result);
    }
    if (weft__bytes_reserve(queue, queue->memory ? LEAST_ROOM : FIRST_ROOM, stream->io) < 0)
        WEFT_RETURN(-ENOMEM);
    WEFT_DEFER {
        weft__bytes_free_if_empty(queue);
    }
    TRY_METHOD(self->result, stream->methods->read, stream->state, weft__bytes_back(queue),
               weft__bytes_room(queue));
    if ((size_t)self->result > weft__bytes_room(queue))
        WEFT_RETURN(-EIO);
    queue->end += (size_t)self->result;
    WEFT_RETURN(self->result);
}

WEFT_ASYNC(ssize_t, send_to, ((struct weft__stream *, inner), (const void *, data), (size_t, size)),
           (ssize_t result;))
{
    WEFT_BEGIN;
    WEFT__HOLD_ROLE(self->inner, WEFT__WRITER)
    if (weft__bytes_length(&self->inner->output) > 0)
        WEFT_TRY(weft__stream_drain(self->inner));
    WEFT_AWAIT(self->result, weft__stream_write_some(self->inner, self->data, self->size));
    WEFT_RETURN(self->result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__custom_send,
                  ((struct weft__stream *, stream), (const void *, data), (size_t, size)),
                  (ssize_t result;))
{
    struct weft__stream *stream = self->stream;

    WEFT_BEGIN;
    if (stream->methods->write)
        TRY_METHOD(self->result, stream->methods->write, stream->state, self->data, self->size);
    else if (stream->inner)
        WEFT_TRY(self->result, send_to(stream->inner, self->data, self->size));
    else
        WEFT_RETURN(-EBADF);
    if (self->result == 0 || (size_t)self->result > self->size)
        WEFT_RETURN(-EIO);
    stream->owes_flush = true;
    WEFT_RETURN(self->result);
}

WEFT_ASYNC_DEFINE(int, weft__custom_flush, ((struct weft__stream *, stream)), (int result;))
{
    struct weft__stream *stream = self->stream;

    WEFT_BEGIN;
    if (stream->methods->flush)
        TRY_METHOD(self->result, stream->methods->flush, stream->state);
    else if (stream->inner)
        WEFT_TRY(weft_stream_flush(inner_of(stream)));
    stream->owes_flush = false;
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, weft__custom_shutdown, ((struct weft__stream *, stream)), (int result;))
{
    struct weft__stream *stream = self->stream;

    WEFT_BEGIN;
    if (stream->methods->shutdown)
        TRY_METHOD(self->result, stream->methods->shutdown, stream->state);
    else if (stream->inner)
        WEFT_TRY(weft_stream_shutdown(inner_of(stream)));
    stream->owes_shutdown = false;
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, weft__custom_hang_up, ((struct weft__stream *, stream)), (int result;))
{
    const struct weft__stream *stream = self->stream;

    WEFT_BEGIN;
    if (stream->methods->hang_up)
        TRY_METHOD(self->result, stream->methods->hang_up, stream->state);
    else if (stream->inner)
        WEFT_TRY(weft_stream_hung_up(inner_of(stream)));
    else
        WEFT_RETURN(-ENOTSUP);
    WEFT_RETURN(0);
}
