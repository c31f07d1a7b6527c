/* The steps that the connection's task and the streams' users both take. */
#include "state.h"

enum {
    FIRST_OUTPUT = 16 * 1024
};

void weft__http2_link(struct http2_session *session, struct http2_stream *stream)
{
    stream->session = session;
    stream->transport.wire = session->wire;
    stream->next = session->streams;
    if (stream->next)
        stream->next->previous = stream;
    session->streams = stream;
    session->stream_count++;
}

void weft__http2_unlink(struct http2_stream *stream)
{
    struct http2_session *session = stream->session;

    if (stream->id > 0 && !stream->is_closed)
        nghttp2_session_set_stream_user_data(session->library, stream->id, NULL);
    if (stream->input.length > stream->input_start && !session->failure)
        nghttp2_session_consume_connection(session->library,
                                           stream->input.length - stream->input_start);
    text_free(&stream->input);
    weft_detach(&stream->task);
    session->open_window_count -= stream->is_window_open;
    *(stream->previous ? &stream->previous->next : &session->streams) = stream->next;
    if (stream->next)
        stream->next->previous = stream->previous;
    if (session->arriving == stream)
        session->arriving = NULL;
    if (--session->stream_count == 0)
        session->idle_since = weft_now();
}

void weft__http2_mark_closed(struct http2_stream *stream)
{
    stream->is_closed = true;
    if (!stream->has_input_ended)
        weft_notify_one(&stream->readable);
    if (!stream->is_output_done)
        weft_notify_one(&stream->writable);
    /* A handler may go on working after it has ended its response. */
    if (!stream->is_output_done || !stream->is_ending)
        weft_cancel(stream->task);
}

void weft__http2_terminate(struct http2_session *session, uint32_t code)
{
    session->is_retiring = true;
    if (!session->failure)
        nghttp2_session_terminate_session(session->library, code);
    weft_notify_one(&session->terminated);
}

bool weft__http2_is_over(struct http2_session *session)
{
    return session->failure || (!nghttp2_session_want_read(session->library) &&
                                !nghttp2_session_want_write(session->library));
}

void weft__http2_pump(struct http2_session *session)
{
    struct text *output = &session->output;

    while (!session->failure && output->length < WRITE_PIECE) {
        const uint8_t *frame;
        ssize_t size = nghttp2_session_mem_send(session->library, &frame);

        if (size == 0)
            break;
        if (size < 0 || (output->capacity == 0 && text_reserve(output, FIRST_OUTPUT) < 0) ||
            text_append(output, frame, (size_t)size) < 0)
            session->failure = -ENOMEM;
    }
    if (session->is_writer_waiting && (output->length > 0 || weft__http2_is_over(session))) {
        session->is_writer_waiting = false;
        weft_notify_one(&session->has_output);
    }
}
