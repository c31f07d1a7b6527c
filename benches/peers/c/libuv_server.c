/* libuv, with a loop per thread. Reads share one buffer and replies go out with uv_try_write,
 * so the steady state allocates nothing and an idle connection holds no buffer. */
#include "http_session.h"
#include "server.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

struct connection {
    uv_tcp_t socket;
    struct http_session session;
};

struct queued_write {
    uv_write_t request;
    char bytes[];
};

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = (struct connection *)handle;
    http_session_destroy(&connection->session);
    free(connection);
}

static void on_written(uv_write_t *request, int status)
{
    (void)status; /* The read side sees the same failure, and closes. */
    free(request);
}

static bool send_all(uv_stream_t *stream, char *data, size_t length)
{
    int sent = length ? uv_try_write(stream, &(uv_buf_t){data, length}, 1) : 0;
    if (sent == UV_EAGAIN)
        sent = 0;
    if (sent < 0 || (size_t)sent == length)
        return sent >= 0;

    size_t rest = length - (size_t)sent;
    struct queued_write *queued = malloc(sizeof *queued + rest);
    if (!queued)
        err(1, "malloc");
    memcpy(queued->bytes, data + sent, rest);
    if (!uv_write(&queued->request, stream, &(uv_buf_t){queued->bytes, rest}, 1, on_written))
        return true;
    free(queued);
    return false;
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    static _Thread_local char shared[SERVER_BUFFER_SIZE];
    (void)handle, (void)suggested;
    *buffer = uv_buf_init(shared, sizeof shared);
}

static void on_read(uv_stream_t *stream, ssize_t length, const uv_buf_t *buffer)
{
    const struct server_worker *worker = stream->loop->data;
    struct http_session *session = &((struct connection *)stream)->session;
    bool healthy = length >= 0;
    if (length > 0 && worker->http)
        healthy = http_session_feed(session, buffer->base, (size_t)length) &&
                  send_all(stream, session->output, session->output_length);
    else if (length > 0)
        healthy = send_all(stream, buffer->base, (size_t)length);
    if (!healthy)
        uv_close((uv_handle_t *)stream, on_closed);
}

static void on_connection(uv_stream_t *listener, int status)
{
    if (status)
        errx(1, "accept: %s", uv_strerror(status));
    const struct server_worker *worker = listener->loop->data;
    struct connection *connection = malloc(sizeof *connection);
    if (!connection)
        err(1, "malloc");
    http_session_init(&connection->session, worker->index);
    uv_tcp_init(listener->loop, &connection->socket);

    uv_stream_t *stream = (uv_stream_t *)&connection->socket;
    if (uv_accept(listener, stream) || uv_read_start(stream, lend_buffer, on_read))
        uv_close((uv_handle_t *)stream, on_closed);
}

static void serve(const struct server_worker *worker)
{
    uv_loop_t loop = {.data = (void *)worker};
    uv_tcp_t listener;
    if (uv_loop_init(&loop) || uv_tcp_init(&loop, &listener) ||
        uv_tcp_open(&listener, worker->listener) ||
        uv_listen((uv_stream_t *)&listener, SOMAXCONN, on_connection))
        errx(1, "cannot start a loop");
    uv_run(&loop, UV_RUN_DEFAULT);
}

int main(int argc, char **argv)
{
    server_main(argc, argv, "epoll", serve);
}
