/* The ceiling: a hand-written io_uring loop with no tasks, timers or cancellation.
 * Each connection has a multishot receive, and one send at a time for the oldest of its buffers. */
#include "http_session.h"
#include "server.h"
#include "uring_buffers.h"
#include "uring_ring.h"

#include <stdlib.h>

enum {
    RING_ENTRIES = 1024,
    MAX_CONNECTIONS = 16384
};

/* In the low bits of a request's name. The rest is its connection. */
enum request {
    ACCEPT,
    RECEIVE,
    SEND,
    CLOSE,
    REQUEST_MASK = 3
};

struct connection {
    int file; /* An index into the ring's file table, which saves a look-up per operation. */
    bool is_receiving, is_broken;
    struct buffer *oldest, **end;
    const char *unsent;
    size_t unsent_length;
    struct http_session session;
};

static _Thread_local struct io_uring ring;
static _Thread_local struct buffers buffers;

static void name(struct io_uring_sqe *sqe, struct connection *connection, enum request request)
{
    io_uring_sqe_set_data(sqe, (char *)connection + request);
    sqe->flags |= request == CLOSE ? 0 : IOSQE_FIXED_FILE;
}

static void start_accepting(const struct server_worker *worker)
{
    struct io_uring_sqe *sqe = ring_next(&ring);
    io_uring_prep_multishot_accept_direct(sqe, worker->listener, NULL, NULL, 0);
    io_uring_sqe_set_data(sqe, NULL);
}

static void start_receiving(struct connection *connection)
{
    struct io_uring_sqe *sqe = ring_next(&ring);
    io_uring_prep_recv_multishot(sqe, connection->file, NULL, 0, 0);
    sqe->flags |= IOSQE_BUFFER_SELECT;
    sqe->buf_group = BUFFER_GROUP;
    name(sqe, connection, RECEIVE);
}

static void start_sending(struct connection *connection)
{
    struct io_uring_sqe *sqe = ring_next(&ring);
    io_uring_prep_send(sqe, connection->file, connection->unsent, connection->unsent_length,
                       MSG_NOSIGNAL);
    name(sqe, connection, SEND);
}

static void drop_oldest(struct connection *connection)
{
    struct buffer *buffer = connection->oldest;
    if (!(connection->oldest = buffer->next))
        connection->end = &connection->oldest;
    buffers_release(&buffers, buffer);
}

/* With no send in flight. */
static void answer(const struct server_worker *worker, struct connection *connection)
{
    for (struct buffer *buffer; (buffer = connection->oldest); drop_oldest(connection)) {
        connection->unsent = buffer->data;
        connection->unsent_length = buffer->length;
        if (worker->http) {
            connection->is_broken |=
                !http_session_feed(&connection->session, buffer->data, buffer->length);
            connection->unsent = connection->session.output;
            connection->unsent_length = connection->session.output_length;
        }
        if (connection->unsent_length && !connection->is_broken) {
            start_sending(connection);
            return;
        }
    }
    if (!connection->is_receiving) {
        struct io_uring_sqe *sqe = ring_next(&ring);
        io_uring_prep_close_direct(sqe, (unsigned)connection->file);
        name(sqe, connection, CLOSE);
    }
}

static void accepted(const struct server_worker *worker, const struct io_uring_cqe *cqe)
{
    if (!(cqe->flags & IORING_CQE_F_MORE))
        start_accepting(worker);
    if (cqe->res == -ECONNABORTED)
        return;
    ring_check(cqe->res, "accept");

    struct connection *connection = malloc(sizeof *connection);
    if (!connection)
        err(1, "malloc");
    *connection =
        (struct connection){.file = cqe->res, .is_receiving = true, .end = &connection->oldest};
    http_session_init(&connection->session, worker->index);
    start_receiving(connection);
}

static void received(const struct server_worker *worker, struct connection *connection,
                     const struct io_uring_cqe *cqe)
{
    bool is_sending = connection->oldest;

    if (cqe->flags & IORING_CQE_F_BUFFER) {
        *connection->end = buffers_collect(&buffers, cqe);
        connection->end = &(*connection->end)->next;
    }
    if (cqe->res == -ENOBUFS)
        buffers_want_more(&buffers);
    else if (cqe->res <= 0)
        connection->is_receiving = false;
    if (connection->is_receiving && !(cqe->flags & IORING_CQE_F_MORE))
        start_receiving(connection);
    if (!is_sending)
        answer(worker, connection);
}

static void sent(const struct server_worker *worker, struct connection *connection, int result)
{
    connection->is_broken |= result <= 0;
    if (result > 0 && (connection->unsent_length -= (size_t)result)) {
        connection->unsent += result;
        start_sending(connection);
    } else {
        drop_oldest(connection);
        answer(worker, connection);
    }
}

static void complete(const struct server_worker *worker, const struct io_uring_cqe *cqe)
{
    enum request request = cqe->user_data & REQUEST_MASK;

    if (request == ACCEPT) {
        accepted(worker, cqe);
        return;
    }

    struct connection *connection = (void *)((char *)io_uring_cqe_get_data(cqe) - request);
    if (request == RECEIVE) {
        received(worker, connection, cqe);
    } else if (request == SEND) {
        sent(worker, connection, cqe->res);
    } else {
        http_session_destroy(&connection->session);
        free(connection);
    }
}

static void serve(const struct server_worker *worker)
{
    ring_open(&ring, RING_ENTRIES);
    ring_check(io_uring_register_files_sparse(&ring, MAX_CONNECTIONS), "registering files");
    buffers_open(&buffers, &ring);
    start_accepting(worker);

    for (;;) {
        buffers_restock(&buffers);
        ring_check(io_uring_submit_and_wait(&ring, 1), "io_uring_enter");
        struct io_uring_cqe *cqe;
        unsigned head, seen = 0;
        io_uring_for_each_cqe(&ring, head, cqe)
        {
            complete(worker, cqe);
            seen++;
        }
        io_uring_cq_advance(&ring, seen);
    }
}

int main(int argc, char **argv)
{
    server_main(argc, argv, "io_uring", serve);
}
