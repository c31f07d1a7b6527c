/* A cleartext HTTP/2 server, with a task for each stream.
 *
 * A connection's reader and writer are two branches of one task, so they share the session without
 * a lock. Stream tasks may run on any worker, and reach the writer through a channel. */
#include "common/server.h"
#include "session.h"

enum {
    FEW_STREAMS = 4,
    REPLY_BATCH = 64,
    OUTPUT_SIZE = 32 * 1024
};

#define SEND_TIMEOUT WEFT_SECONDS(60)

struct reply {
    int32_t stream; /* 0 only asks the writer to send what the session has */
    int status;
};

struct connection {
    struct session session; /* first, so that a callback finds the rest */
    weft_socket peer;
    WEFT_SCOPE(void) streams;
    WEFT_SENDER(struct reply) to_writer;
    WEFT_RECEIVER(struct reply) replies;
    unsigned unanswered;
    bool is_writer_asked;
};

WEFT_ASYNC(int, serve_stream,
           ((struct connection *, connection), (int32_t, stream), (struct route, route)),
           (int status;))
{
    WEFT_BEGIN;
    WEFT_TRY(self->status, follow_route(self->route));
    WEFT_RETURN(weft_channel_try_send(self->connection->to_writer,
                                      (struct reply){self->stream, self->status}));
}

/* Streams that the client has reset still count, so it cannot pile up work that way. */
static bool start_request(struct session *session, int32_t stream, struct route route)
{
    struct connection *connection = (struct connection *)session;

    if (connection->unanswered == MOST_STREAMS ||
        weft_scope_spawn(connection->streams, serve_stream(connection, stream, route)) < 0)
        return false;
    connection->unanswered++;
    return true;
}

static int ask_writer(struct connection *connection)
{
    if (connection->is_writer_asked ||
        !(session_has_output(&connection->session) || session_is_over(&connection->session)))
        return 0;
    connection->is_writer_asked = true;
    return weft_channel_try_send(connection->to_writer, (struct reply){0});
}

WEFT_ASYNC(ssize_t, read_requests, ((struct connection *, connection)),
           (weft_buffer * input; ssize_t result;))
{
    struct connection *connection = self->connection;

    WEFT_BEGIN;
    while ((self->result = ask_writer(connection)) == 0) {
        WEFT_TRY(self->result, weft_recv_pooled(connection->peer, &self->input));
        if (self->result == 0)
            break;
        self->result = session_feed(&connection->session, self->input);
        weft_buffer_release(&self->input);
        if (self->result < 0)
            break;
    }
    WEFT_RETURN(self->result);
}

static int take_reply(struct connection *connection, struct reply reply)
{
    if (reply.stream == 0) {
        connection->is_writer_asked = false;
        return 0;
    }
    connection->unanswered--;
    return session_reply(&connection->session, reply.stream, reply.status);
}

/* Takes every reply that is ready, so that they leave in one send. */
static int take_replies(struct connection *connection, struct reply first)
{
    struct reply batch[REPLY_BATCH];
    int status = take_reply(connection, first);

    for (ssize_t count; status == 0 && (count = weft_channel_try_recv_many(
                                            connection->replies, batch, REPLY_BATCH)) > 0;) {
        for (ssize_t i = 0; status == 0 && i < count; i++)
            status = take_reply(connection, batch[i]);
    }
    return status;
}

WEFT_ASYNC(ssize_t, write_replies, ((struct connection *, connection)),
           (struct reply first; weft_buffer * output; int status;))
{
    struct connection *connection = self->connection;

    WEFT_BEGIN;
    self->output = NULL;
    WEFT_DEFER {
        weft_buffer_release(&self->output);
    }
    for (self->status = 0; self->status == 0 && !session_is_over(&connection->session);) {
        WEFT_TRY(weft_channel_recv(connection->replies, &self->first));
        /* Streams that are ready to run can then share this send. A few are not worth waiting
         * for, and with many the client had better start on the first. */
        if (connection->unanswered > FEW_STREAMS && connection->unanswered <= REPLY_BATCH)
            WEFT_TRY(weft_yield());
        self->status = take_replies(connection, self->first);
        while (self->status == 0 && session_has_output(&connection->session) &&
               (self->status = weft_buffer_acquire(&self->output, OUTPUT_SIZE)) == 0 &&
               (self->status = session_drain(&connection->session, self->output)) == 0 &&
               self->output->length > 0) {
            WEFT_TRY(weft_timeout(SEND_TIMEOUT, weft_send_all(connection->peer, self->output->data,
                                                              self->output->length)));
            weft_buffer_release(&self->output);
        }
        weft_buffer_release(&self->output);
    }
    WEFT_RETURN(self->status);
}

WEFT_ASYNC(void, serve, ((weft_socket, peer)),
           (struct connection connection; ssize_t read, written;))
{
    struct connection *connection = &self->connection;

    WEFT_BEGIN;
    *connection = (struct connection){.session.start_request = start_request, .peer = self->peer};
    self->written = 0;
    WEFT_DEFER {
        weft_channel_release(&connection->to_writer);
        weft_channel_release(&connection->replies);
        session_close(&connection->session);
        weft_close(self->peer);
    }
    /* It has room for every reply and one request to write, so no send fails. */
    if ((self->read = weft_channel_create(&connection->to_writer, &connection->replies,
                                          MOST_STREAMS + 1)) == 0 &&
        (self->read = session_open(&connection->session)) == 0) {
        WEFT_SCOPE_OPEN(connection->streams, .cancel_on_exit = true);
        WEFT_AWAIT(weft_select(WEFT_BRANCH(&self->read, read_requests(connection)),
                               WEFT_BRANCH(&self->written, write_replies(connection))));
    }
    server_log_end(self->read == -EPROTO ? 0 : self->read);
    server_log_end(self->written);
    WEFT_RETURN();
}

static int spawn_connection(weft_runtime *runtime, weft_socket peer)
{
    return weft_runtime_spawn(runtime, serve(peer), NULL);
}

int main(int argc, char **argv)
{
    static const struct server server = {
        .name = "h2_server",
        .summary = "Serves /, /read_order, /create_order and /cpu?us=N over cleartext HTTP/2.",
        .default_port = 8082,
        .spawn_connection = spawn_connection,
    };

    return server_main(&server, argc, argv);
}
