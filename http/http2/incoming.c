/* nghttp2's callbacks for arriving frames. They run under the session's lock. nghttp2 has already
 * checked the syntax of fields and the rules of RFC 9113, section 8. */
#include "incoming.h"

/* RFC 9113 counts this much for each field, beside its name and its value. */
enum {
    FIELD_OVERHEAD = 32
};

#define RESET_CREDIT WEFT_SECONDS(10)

static struct http2_stream *stream_of(nghttp2_session *library, int32_t id)
{
    return nghttp2_session_get_stream_user_data(library, id);
}

static void reset(struct http2_session *session, int32_t id, uint32_t code)
{
    if (nghttp2_submit_rst_stream(session->library, NGHTTP2_FLAG_NONE, id, code) < 0)
        session->failure = -ENOMEM;
}

void weft__http2_count_reset(struct http2_session *session)
{
    if (!session->acceptor)
        return;

    weft_time now = weft_now();

    if (session->reset_credit_until < now)
        session->reset_credit_until = now;
    session->reset_credit_until += WEFT_SECONDS(1) / session->reset_limit;
    if (session->reset_credit_until - now > RESET_CREDIT)
        weft__http2_terminate(session, NGHTTP2_ENHANCE_YOUR_CALM);
}

static void accept_stream(struct http2_session *session, int32_t id)
{
    /* nghttp2 limits the streams that are open. A handler may outlive its stream for a while, so
     * this also limits those, or a client could pile them up by resetting. */
    struct http2_stream *stream = session->stream_count / 2 < session->stream_limit
                                      ? session->acceptor->create(session)
                                      : NULL;

    if (!stream) {
        reset(session, id, NGHTTP2_REFUSED_STREAM);
        return;
    }
    stream->id = id;
    weft__http2_link(session, stream);
    nghttp2_session_set_stream_user_data(session->library, id, stream);
    session->arriving = stream;
    session->head_deadline = 0;
}

static int on_fields_begin(nghttp2_session *library, const nghttp2_frame *frame, void *user)
{
    struct http2_session *session = user;

    if (session->acceptor && frame->headers.cat == NGHTTP2_HCAT_REQUEST) {
        accept_stream(session, frame->hd.stream_id);
        return 0;
    }

    struct http2_stream *stream = stream_of(library, frame->hd.stream_id);

    if (stream) {
        stream->has_input = true;
        stream->field_count = 0;
        /* Interim responses count towards the final one's size, which bounds their number. */
        if (stream->has_head)
            stream->head_size = 0;
    }
    return 0;
}

/* A request still gets its status. Any other failure shows in the stream's reads. */
static void refuse(struct http2_stream *stream, int error, int status)
{
    weft_http_exchange *exchange = stream->transport.exchange;

    if (exchange->is_server && !stream->has_head) {
        exchange->refusal = exchange->refusal ?: status;
    } else if (!stream->read_failure) {
        stream->read_failure = error;
        weft_notify_one(&stream->readable);
    }
}

static int add_host(struct http2_stream *stream, struct slice host)
{
    struct incoming *incoming = &stream->transport.exchange->incoming;

    if (incoming->host_start) {
        if (!slice_is(slice_of(incoming->headers.data + incoming->host_start), host))
            refuse(stream, -EBADMSG, 400);
        return 0;
    }
    try(weft__http_fields_add(&incoming->headers, SLICE("host"), host));
    incoming->host_start = incoming->headers.length - host.length - 1;
    return 0;
}

static int take_pseudo_header(struct http2_stream *stream, struct slice name, struct slice value)
{
    weft_http_exchange *exchange = stream->transport.exchange;

    if (slice_is(name, SLICE(":path"))) {
        if (value.length > exchange->limits->target_size)
            refuse(stream, -EMSGSIZE, 414);
        else /* nghttp2 ends each value with a zero byte. */
            return text_append(&exchange->target, value.data, value.length + 1);
    } else if (slice_is(name, SLICE(":method"))) {
        if (!weft__http_set_method(exchange, value))
            refuse(stream, -EBADMSG, 501);
    } else if (slice_is(name, SLICE(":authority"))) {
        return add_host(stream, value);
    } else if (slice_is(name, SLICE(":status"))) {
        stream->status = (int)weft__http_read_number(value);
    }
    return 0;
}

static int take_header(struct http2_stream *stream, struct slice name, struct slice value)
{
    weft_http_exchange *exchange = stream->transport.exchange;

    if (name.data[0] == ':')
        return take_pseudo_header(stream, name, value);
    if (!exchange->is_server && stream->status < 200)
        return 0;
    if (exchange->is_server && slice_is(name, SLICE("host")))
        return add_host(stream, value);
    if (slice_is(name, SLICE("content-length")))
        exchange->incoming.length = weft__http_read_number(value);
    else if (slice_is(name, SLICE("expect")))
        exchange->incoming.has_expectation = true;
    else if (slice_is(name, SLICE("cookie")) && stream->cookie_count++ > 0)
        stream->field_count--; /* A client splits one header into these crumbs. */
    return weft__http_fields_add(&exchange->incoming.headers, name, value);
}

static int on_field(nghttp2_session *library, const nghttp2_frame *frame, const uint8_t *name_data,
                    size_t name_length, const uint8_t *value_data, size_t value_length,
                    uint8_t flags, void *user)
{
    struct http2_stream *stream = stream_of(library, frame->hd.stream_id);
    struct slice name = {(const char *)name_data, name_length};
    struct slice value = {(const char *)value_data, value_length};

    (void)flags;
    (void)user;
    if (!stream || stream->read_failure)
        return 0;

    weft_http_exchange *exchange = stream->transport.exchange;
    const struct limits *limits = exchange->limits;
    bool is_pseudo = name.data[0] == ':';

    stream->head_size += name.length + value.length + FIELD_OVERHEAD;
    stream->field_count += !is_pseudo;
    if (stream->head_size <= limits->head_size) {
        if ((stream->has_head ? weft__http_fields_add(&exchange->incoming.trailers, name, value)
                              : take_header(stream, name, value)) < 0)
            refuse(stream, -ENOMEM, 503);
    }
    if (stream->head_size > limits->head_size || stream->field_count > limits->field_count)
        refuse(stream, -EMSGSIZE, is_pseudo ? 414 : 431);
    return 0;
}

/* Applications expect one Cookie header (RFC 9113, section 8.2.3). */
static int join_cookies(struct incoming *incoming)
{
    struct text *headers = &incoming->headers;
    char storage[1024];
    struct text joined = TEXT_IN(storage);

    try(text_reserve(&joined, headers->length));
    EACH_FIELD(field, headers)
    {
        if (strcmp(field.name, "cookie") == 0) {
            text_put(&joined, "; ", joined.length > 0 ? 2 : 0);
            text_put_string(&joined, field.value);
        }
    }
    weft__http_fields_remove(headers, SLICE("cookie"));

    int status =
        weft__http_fields_add(headers, SLICE("cookie"), (struct slice){joined.data, joined.length});
    const char *host = weft__http_fields_find(headers, "host");

    incoming->host_start = host ? (size_t)(host - headers->data) : 0;
    text_free(&joined);
    return status;
}

static void discard(struct http2_stream *stream)
{
    weft__http2_unlink(stream);
    stream->session->acceptor->discard(stream);
}

static void start_request(struct http2_stream *stream)
{
    struct http2_session *session = stream->session;
    weft_http_exchange *exchange = stream->transport.exchange;

    if (stream->cookie_count > 1 && join_cookies(&exchange->incoming) < 0)
        refuse(stream, -ENOMEM, 503);
    if (stream->has_input_ended)
        exchange->incoming.length = 0;
    exchange->incoming.version = "HTTP/2";
    stream->has_head = true;
    session->arriving = NULL;
    if (session->acceptor->start(stream) < 0) {
        reset(session, stream->id, NGHTTP2_REFUSED_STREAM);
        discard(stream);
    }
}

static int on_frame(nghttp2_session *library, const nghttp2_frame *frame, void *user)
{
    struct http2_session *session = user;
    uint8_t type = frame->hd.type;

    if (type == NGHTTP2_RST_STREAM)
        weft__http2_count_reset(session);
    session->is_retiring |= type == NGHTTP2_GOAWAY;
    session->has_settings |= type == NGHTTP2_SETTINGS;
    if (session->room_changed && (type == NGHTTP2_SETTINGS || type == NGHTTP2_GOAWAY))
        weft_notify_one(session->room_changed);

    struct http2_stream *stream = type == NGHTTP2_HEADERS || type == NGHTTP2_DATA
                                      ? stream_of(library, frame->hd.stream_id)
                                      : NULL;

    if (!stream)
        return 0;
    stream->has_input_ended |= (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
    if (session->acceptor && !stream->has_head) {
        start_request(stream);
        return 0;
    }
    if (!session->acceptor && stream->status >= 200 && !stream->read_failure)
        stream->has_head = true;
    weft_notify_one(&stream->readable);
    return 0;
}

static int on_data(nghttp2_session *library, uint8_t flags, int32_t id, const uint8_t *data,
                   size_t size, void *user)
{
    struct http2_stream *stream = stream_of(library, id);

    (void)flags;
    (void)user;
    if (stream && !stream->read_failure) {
        struct text *input = &stream->input;

        if (size > input->capacity - input->length && stream->input_start > input->length / 2) {
            input->length -= stream->input_start;
            memmove(input->data, input->data + stream->input_start, input->length);
            stream->input_start = 0;
        }
        if (text_append(input, data, size) == 0)
            return 0;
        refuse(stream, -ENOMEM, 503);
    }
    return nghttp2_session_consume_connection(library, size) < 0 ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
}

/* nghttp2 drops a malformed field without this, where RFC 9113 makes the message malformed. */
static int on_invalid_field(nghttp2_session *library, const nghttp2_frame *frame,
                            const uint8_t *name, size_t name_length, const uint8_t *value,
                            size_t value_length, uint8_t flags, void *user)
{
    (void)name, (void)name_length, (void)value, (void)value_length, (void)flags, (void)library;
    reset(user, frame->hd.stream_id, NGHTTP2_PROTOCOL_ERROR);
    return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

static int on_stream_close(nghttp2_session *library, int32_t id, uint32_t code, void *user)
{
    struct http2_session *session = user;
    struct http2_stream *stream = stream_of(library, id);

    if (!stream)
        return 0;
    /* nghttp2 may keep a closed stream for its priorities. */
    nghttp2_session_set_stream_user_data(library, id, NULL);
    stream->is_reset = code != NGHTTP2_NO_ERROR;
    stream->is_unprocessed = code == NGHTTP2_REFUSED_STREAM && !stream->has_input;
    if (code == NGHTTP2_PROTOCOL_ERROR && !stream->has_input_ended && !stream->read_failure)
        stream->read_failure = -EBADMSG;
    weft__http2_mark_closed(stream);
    if (session->acceptor && !stream->has_head)
        discard(stream);
    return 0;
}

void weft__http2_set_incoming_callbacks(nghttp2_session_callbacks *callbacks)
{
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_fields_begin);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_field);
    nghttp2_session_callbacks_set_on_invalid_header_callback(callbacks, on_invalid_field);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
}
