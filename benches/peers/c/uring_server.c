/* The ceiling: a hand-written io_uring loop with no tasks, timers or cancellation.
 * Each connection has exactly one operation in flight, so its state is which one that is. */
#include "http_session.h"
#include "server.h"
#include "uring_ring.h"

#include <stdlib.h>

enum {
    RING_ENTRIES = 1024,
    MAX_CONNECTIONS = 16384
};

struct connection {
    enum {
        RECEIVING,
        SENDING,
        CLOSING
    } state;
    int file; /* An index into the ring's file table, which saves a look-up per operation. */
    const char *unsent;
    size_t unsent_length;
    struct http_session session;
    char buffer[SERVER_BUFFER_SIZE];
};

static _Thread_local struct io_uring ring;

static void start_accepting(const struct server_worker *worker)
{
    struct io_uring_sqe *sqe = ring_next(&ring);
    io_uring_prep_multishot_accept_direct(sqe, worker->listener, NULL, NULL, 0);
    io_uring_sqe_set_data(sqe, NULL);
}

static void start_receiving(struct connection *connection, bool surely_empty)
{
    struct io_uring_sqe *sqe = ring_next(&ring);
    io_uring_prep_recv(sqe, connection->file, connection->buffer, sizeof connection->buffer, 0);
    sqe->flags |= IOSQE_FIXED_FILE;
    if (surely_empty)
        sqe->ioprio |= IORING_RECVSEND_POLL_FIRST;
    io_uring_sqe_set_data(sqe, connection);
    connection->state = RECEIVING;
}

static void send_or_receive(struct connection *connection)
{
    if (!connection->unsent_length) {
        start_receiving(connection, true);
        return;
    }
    struct io_uring_sqe *sqe = ring_next(&ring);
    io_uring_prep_send(sqe, connection->file, connection->unsent, connection->unsent_length,
                       MSG_NOSIGNAL);
    sqe->flags |= IOSQE_FIXED_FILE;
    io_uring_sqe_set_data(sqe, connection);
    connection->state = SENDING;
}

static void start_closing(struct connection *connection)
{
    struct io_uring_sqe *sqe = ring_next(&ring);
    io_uring_prep_close_direct(sqe, (unsigned)connection->file);
    io_uring_sqe_set_data(sqe, connection);
    connection->state = CLOSING;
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
    connection->file = cqe->res;
    http_session_init(&connection->session, worker->index);
    start_receiving(connection, false);
}

static void advance(const struct server_worker *worker, struct connection *connection, int result)
{
    if (connection->state == CLOSING) {
        http_session_destroy(&connection->session);
        free(connection);
        return;
    }
    if (result <= 0) {
        start_closing(connection);
        return;
    }

    if (connection->state == SENDING) {
        connection->unsent += result;
        connection->unsent_length -= (size_t)result;
    } else if (!worker->http) {
        connection->unsent = connection->buffer;
        connection->unsent_length = (size_t)result;
    } else if (http_session_feed(&connection->session, connection->buffer, (size_t)result)) {
        connection->unsent = connection->session.output;
        connection->unsent_length = connection->session.output_length;
    } else {
        start_closing(connection);
        return;
    }
    send_or_receive(connection);
}

static void serve(const struct server_worker *worker)
{
    ring_open(&ring, RING_ENTRIES);
    ring_check(io_uring_register_files_sparse(&ring, MAX_CONNECTIONS), "registering files");
    start_accepting(worker);

    for (;;) {
        ring_check(io_uring_submit_and_wait(&ring, 1), "io_uring_enter");
        struct io_uring_cqe *cqe;
        unsigned head, seen = 0;
        io_uring_for_each_cqe(&ring, head, cqe)
        {
            if (cqe->user_data)
                advance(worker, io_uring_cqe_get_data(cqe), cqe->res);
            else
                accepted(worker, cqe);
            seen++;
        }
        io_uring_cq_advance(&ring, seen);
    }
}

int main(int argc, char **argv)
{
    server_main(argc, argv, "io_uring", serve);
}
