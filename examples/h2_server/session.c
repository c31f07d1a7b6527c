/* nghttp2's callbacks and frames. */
#include "session.h"

#include <string.h>

enum {
    LARGEST_FRAME = 16384 + 9 + 256
}; /* with its header and padding */

static const char BODY[] = "Hello, world!\n";

#define HEADER(name, value, length)                                      \
    {                                                                    \
        (uint8_t *)(name), (uint8_t *)(value), sizeof(name) - 1, length, \
            NGHTTP2_NV_FLAG_NO_COPY_NAME                                 \
    }

static int status_of(ssize_t result)
{
    return result >= 0 ? 0 : result == NGHTTP2_ERR_NOMEM ? -ENOMEM : -EPROTO;
}

static bool is(const uint8_t *text, size_t length, const char *word)
{
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

/* Header blocks never interleave, and nghttp2 insists on a method and a path in each request. */
static int on_header(nghttp2_session *protocol, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
                     void *context)
{
    struct session *session = context;

    (void)protocol, (void)frame, (void)flags;
    if (is(name, name_length, ":path"))
        session->route = route_of((const char *)value, value_length);
    else if (is(name, name_length, ":method"))
        session->is_get = is(value, value_length, "GET");
    return 0;
}

static int on_frame(nghttp2_session *protocol, const nghttp2_frame *frame, void *context)
{
    struct session *session = context;
    int32_t stream = frame->hd.stream_id;

    if (frame->hd.type != NGHTTP2_HEADERS || frame->headers.cat != NGHTTP2_HCAT_REQUEST ||
        session->start_request(session, stream,
                               session->is_get ? session->route : ROUTE_NOT_ALLOWED))
        return 0;
    return nghttp2_submit_rst_stream(protocol, NGHTTP2_FLAG_NONE, stream, NGHTTP2_REFUSED_STREAM);
}

int session_open(struct session *session)
{
    const nghttp2_settings_entry settings = {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MOST_STREAMS};
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *options = NULL;
    int result = nghttp2_session_callbacks_new(&callbacks);

    if (result == 0 && (result = nghttp2_option_new(&options)) == 0) {
        nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
        nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
        nghttp2_option_set_no_closed_streams(options, 1);
        result = nghttp2_session_server_new2(&session->protocol, callbacks, session, options);
    }
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);
    if (result == 0)
        result = nghttp2_submit_settings(session->protocol, NGHTTP2_FLAG_NONE, &settings, 1);
    return status_of(result);
}

int session_feed(struct session *session, const weft_buffer *input)
{
    return status_of(
        nghttp2_session_mem_recv(session->protocol, (const uint8_t *)input->data, input->length));
}

/* Flow control may take the body in pieces, so the source points at what is left. */
static ssize_t read_body(nghttp2_session *protocol, int32_t stream, uint8_t *into, size_t room,
                         uint32_t *flags, nghttp2_data_source *source, void *context)
{
    size_t left = strlen(source->ptr), length = left < room ? left : room;

    (void)protocol, (void)stream, (void)context;
    memcpy(into, source->ptr, length);
    source->ptr = (char *)source->ptr + length;
    if (length == left)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)length;
}

int session_reply(struct session *session, int32_t stream, int status)
{
    const char digits[] = {(char)('0' + status / 100), (char)('0' + status / 10 % 10),
                           (char)('0' + status % 10)};
    const nghttp2_nv headers[] = {HEADER(":status", digits, sizeof digits),
                                  HEADER("content-type", "text/plain", strlen("text/plain"))};
    const nghttp2_data_provider body = {.source.ptr = (void *)BODY, .read_callback = read_body};

    /* The client may have reset it meanwhile. */
    if (!nghttp2_session_find_stream(session->protocol, stream))
        return 0;
    return status_of(nghttp2_submit_response(session->protocol, stream, headers, 2,
                                             status == 200 ? &body : NULL));
}

int session_drain(struct session *session, weft_buffer *output)
{
    while (output->capacity - output->length >= LARGEST_FRAME) {
        const uint8_t *frame;
        ssize_t length = nghttp2_session_mem_send(session->protocol, &frame);

        if (length <= 0)
            return status_of(length);
        memcpy(output->data + output->length, frame, (size_t)length);
        output->length += (size_t)length;
    }
    return 0;
}

bool session_has_output(const struct session *session)
{
    return nghttp2_session_want_write(session->protocol);
}

bool session_is_over(const struct session *session)
{
    return !nghttp2_session_want_read(session->protocol) && !session_has_output(session);
}

void session_close(struct session *session)
{
    nghttp2_session_del(session->protocol);
}
