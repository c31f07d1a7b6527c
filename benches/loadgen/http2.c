/* HTTP/2 on nghttp2, by prior knowledge or ALPN. Each slot is one stream at a time. */
#include "reply.h"

#include <err.h>
#include <nghttp2/nghttp2.h>
#include <stdlib.h>
#include <string.h>

static ssize_t checked(ssize_t result)
{
    if (result < 0)
        errx(1, "HTTP/2: %s", nghttp2_strerror((int)result));
    return result;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
                     void *user)
{
    (void)value_length, (void)flags, (void)user;
    struct slot *slot = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (slot && !strcmp((const char *)name, ":status"))
        slot->status = (unsigned)atoi((const char *)value);
    else if (slot)
        reply_header(slot, (const char *)name, name_length);
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t stream, const uint8_t *data,
                   size_t length, void *user)
{
    (void)flags, (void)user;
    reply_body(nghttp2_session_get_stream_user_data(session, stream), (const char *)data, length);
    return 0;
}

static int on_close(nghttp2_session *session, int32_t stream, uint32_t error, void *user)
{
    const struct connection *connection = user;
    if (error)
        errx(1, "a stream was reset: %s", nghttp2_http2_strerror(error));
    /* nghttp2 would queue the excess, and this server would quietly get a lighter load. */
    uint32_t limit =
        nghttp2_session_get_remote_settings(session, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
    if (limit < connection->slot_count)
        errx(1, "the server allows %u streams, and the load needs %u", limit,
             connection->slot_count);
    reply_end(nghttp2_session_get_stream_user_data(session, stream));
    return 0;
}

static void start(struct connection *connection)
{
    nghttp2_session_callbacks *callbacks;
    checked(nghttp2_session_callbacks_new(&callbacks));
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);

    nghttp2_session *session;
    checked(nghttp2_session_client_new(&session, callbacks, connection));
    nghttp2_session_callbacks_del(callbacks);
    checked(nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, NULL, 0));
    checked(nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0, 1 << 30));
    connection->session = session;
}

static nghttp2_nv header(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value),
                        NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE};
}

static void request(struct slot *slot)
{
    nghttp2_nv headers[] = {
        header(":method", "GET"),
        header(":scheme", plan.trust_file ? "https" : "http"),
        header(":authority", "localhost"),
        header(":path", slot->route->path),
    };
    checked(nghttp2_submit_request(slot->connection->session, NULL, headers,
                                   sizeof headers / sizeof *headers, NULL, slot));
}

/* Gathers frames, because a write for each would make the client the bottleneck. */
static void flush(struct connection *connection)
{
    static char gathered[65536];
    size_t used = 0, length;
    const uint8_t *frame;
    while ((length = (size_t)checked(nghttp2_session_mem_send(connection->session, &frame)))) {
        if (length > sizeof gathered - used) {
            connection_send(connection, gathered, used);
            used = 0;
        }
        memcpy(gathered + used, frame, length);
        used += length;
    }
    connection_send(connection, gathered, used);
}

static void receive(struct connection *connection, const char *data, size_t length)
{
    checked(nghttp2_session_mem_recv(connection->session, (const uint8_t *)data, length));
}

const struct protocol protocol_http2 = {
    .alpn = "h2",
    .start = start,
    .request = request,
    .flush = flush,
    .receive = receive,
};
