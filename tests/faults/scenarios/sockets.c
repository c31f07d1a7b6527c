/* Scenarios of stream sockets and pooled buffers. */
#include "faults/scenarios/connections.h"
#include "faults/scenarios/pattern.h"

#include <string.h>

enum {
    CHUNK = 3000
};

struct transfer {
    weft_socket from, to;
    size_t sent, received;
};

/* Sends by each call in turn. */
WEFT_ASYNC(int, send_pattern, ((struct transfer *, transfer), (struct script, script)),
           (char data[CHUNK]; struct iovec parts[3]; weft_buffer * buffer; size_t size, progress;
            ssize_t result; unsigned step;))
{
    weft_socket socket = self->transfer->from;

    WEFT_BEGIN;
    self->buffer = NULL;
    WEFT_DEFER {
        weft_buffer_release(&self->buffer);
    }
    for (self->step = 0; self->step < self->script.steps; self->step++) {
        self->size = 2 + roll(&self->script, CHUNK - 1);
        self->progress = 0;
        write_pattern(self->data, self->size, self->transfer->sent);
        if (self->step % 4 == 0) {
            HURRY(self->result, weft_send(socket, self->data, self->size));
            self->progress = self->size = self->result > 0 ? (size_t)self->result : 0;
        } else if (self->step % 4 == 1) {
            HURRY(self->result, weft_send_all(socket, self->data, self->size, &self->progress));
        } else if (self->step % 4 == 2) {
            split(self->parts, self->data, self->size);
            HURRY(self->result, weft_send_vectored(socket, self->parts, 3, &self->progress));
        } else {
            REQUIRE(weft_buffer_acquire(&self->buffer, self->size));
            memcpy(self->buffer->data, self->data, self->buffer->length = self->size);
            HURRY(self->result, weft_send_zero_copy(socket, &self->buffer, &self->progress));
            weft_buffer_release(&self->buffer);
        }
        self->transfer->sent += self->progress;
        if (self->result >= 0)
            CHECK(self->progress == self->size && (size_t)self->result == self->size);
        else if (!is_own_timeout(self->result))
            WEFT_RETURN((int)self->result);
    }
    WEFT_RETURN(weft_socket_shutdown(socket, SHUT_WR));
}

WEFT_ASYNC(int, receive_pattern, ((struct transfer *, transfer), (struct script, script)),
           (char data[CHUNK]; struct iovec parts[3]; weft_buffer * buffer; ssize_t result;
            unsigned step;))
{
    weft_socket socket = self->transfer->to;

    WEFT_BEGIN;
    self->buffer = NULL;
    for (self->step = 0;; self->step++) {
        if (self->step % 4 == 1)
            INSIST(weft_ready(socket, WEFT_READABLE));
        if (self->step % 4 < 2) {
            PERSIST(self->result, weft_recv(socket, self->data, 1 + roll(&self->script, CHUNK)));
        } else if (self->step % 4 == 2) {
            split(self->parts, self->data, CHUNK);
            PERSIST(self->result, weft_recv_vectored(socket, self->parts, 3));
        } else {
            PERSIST(self->result, weft_recv_pooled(socket, &self->buffer));
        }
        if (self->result <= 0)
            break;
        check_pattern(self->buffer ? self->buffer->data : self->data, (size_t)self->result,
                      &self->transfer->received);
        weft_buffer_release(&self->buffer);
    }
    CHECK(!self->buffer);
    WEFT_RETURN((int)self->result);
}

WEFT_ASYNC(int, transfer_pattern, ((const weft_socket *, ends), (struct script, script)),
           (struct transfer transfer; WEFT_SCOPE(void) team;))
{
    WEFT_BEGIN;
    self->transfer = (struct transfer){.from = self->ends[0], .to = self->ends[1]};
    WEFT_DEFER {
        /* What was sent and not received must still be in the socket. */
        CHECK_EQ(UNFAULTED(drain_pattern(self->ends, &self->transfer.received)),
                 self->transfer.sent);
    }
    OPEN_TEAM(self->team);
    ENLIST(self->team, receive_pattern(&self->transfer, offshoot(&self->script)));
    ENLIST(self->team, send_pattern(&self->transfer, offshoot(&self->script)));
    WEFT_TRY(weft_scope_join(self->team));
    CHECK_EQ(self->transfer.received, self->transfer.sent);
    WEFT_RETURN(0);
}

/* Mostly by pooled receives, which keep the socket read ahead. */
WEFT_ASYNC(int, catch_up, ((struct transfer *, transfer), (struct script, script)),
           (char data[CHUNK / 2]; weft_buffer * buffer; ssize_t result;))
{
    struct transfer *transfer = self->transfer;

    WEFT_BEGIN;
    for (self->buffer = NULL; transfer->received < transfer->sent;) {
        if (roll(&self->script, 4) == 0)
            PERSIST(self->result, weft_recv(transfer->to, self->data, sizeof self->data));
        else
            PERSIST(self->result, weft_recv_pooled(transfer->to, &self->buffer));
        REQUIRE((int)self->result);
        CHECK(self->result > 0);
        check_pattern(self->buffer ? self->buffer->data : self->data, (size_t)self->result,
                      &transfer->received);
        weft_buffer_release(&self->buffer);
    }
    WEFT_RETURN(0);
}

/* Each message is received by a new task, which may be on another worker. The last is left in the
 * backlog for the close. */
WEFT_ASYNC(int, converse, ((const weft_socket *, ends), (struct script, script)),
           (struct transfer transfer; char data[CHUNK]; size_t size; WEFT_SCOPE(void) team;
            unsigned step;))
{
    WEFT_BEGIN;
    self->transfer = (struct transfer){.from = self->ends[0], .to = self->ends[1]};
    OPEN_TEAM(self->team);
    for (self->step = 0; self->step < self->script.steps; self->step++) {
        ENLIST(self->team, catch_up(&self->transfer, offshoot(&self->script)));
        WEFT_TRY(weft_scope_join(self->team));
        self->size = 1 + roll(&self->script, CHUNK);
        write_pattern(self->data, self->size, self->transfer.sent);
        WEFT_TRY(weft_send_all(self->ends[0], self->data, self->size));
        self->transfer.sent += self->size;
    }
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, over_tcp, ((struct script, script), (bool, reads_ahead)),
           (weft_socket listener, ends[2]; weft_address address;))
{
    WEFT_BEGIN;
    self->listener = self->ends[0] = self->ends[1] = (weft_socket){{0}};
    WEFT_DEFER {
        hang_up(self->ends[1]);
        hang_up(self->ends[0]);
        weft_close(self->listener);
    }
    REQUIRE(listen_on_loopback(&self->listener, &self->address));
    WEFT_TRY(weft_connect(&self->ends[0], &self->address, .keep_alive = WEFT_SECONDS(60)));
    INSIST(weft_accept(self->listener, &self->ends[1]));
    REQUIRE(weft_socket_peer_address(self->ends[1], &self->address));
    REQUIRE(
        weft_socket_get_option(self->ends[0], SOL_SOCKET, SO_KEEPALIVE, &(int){0}, sizeof(int)));
    if (self->reads_ahead) {
        WEFT_TRY(converse(self->ends, self->script));
        WEFT_RETURN(0);
    }
    /* The audit reads it directly, so it must never be read ahead. */
    REQUIRE(weft_descriptor(self->ends[1]));
    WEFT_TRY(transfer_pattern(self->ends, self->script));
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, tcp_stream, ((struct script, script)), ())
{
    WEFT_BEGIN;
    WEFT_TRY(over_tcp(self->script, false));
    WEFT_RETURN(0);
}

/* Whoever plays it lowers weft__messages_before_reading_ahead. */
WEFT_ASYNC_DEFINE(int, read_ahead, ((struct script, script)), ())
{
    WEFT_BEGIN;
    WEFT_TRY(over_tcp(self->script, true));
    WEFT_RETURN(0);
}

/* The send buffer is the smallest, so the sender often waits. */
WEFT_ASYNC_DEFINE(int, unix_stream, ((struct script, script)), (weft_socket ends[2];))
{
    WEFT_BEGIN;
    REQUIRE(weft_socket_pair(&self->ends[0], &self->ends[1]));
    WEFT_DEFER {
        close_pair(self->ends);
    }
    REQUIRE(weft_socket_set_option(self->ends[0], SOL_SOCKET, SO_SNDBUF, &(int){1}, sizeof(int)));
    WEFT_TRY(transfer_pattern(self->ends, self->script));
    WEFT_RETURN(0);
}

enum {
    ACCEPTORS = 2,
    CLIENTS_EACH = 2
};

struct lobby {
    weft_socket listener, clients[ACCEPTORS * CLIENTS_EACH];
    weft_address address;
    atomic_uint seen; /* a bit for each client */
};

WEFT_ASYNC(int, admit_clients, ((struct lobby *, lobby), (struct script, script)),
           (weft_socket peer; unsigned char number; unsigned admitted;))
{
    WEFT_BEGIN;
    self->peer = (weft_socket){{0}};
    WEFT_DEFER {
        weft_close(self->peer);
    }
    for (self->admitted = 0; self->admitted < CLIENTS_EACH; self->admitted++) {
        INSIST(weft_accept(self->lobby->listener, &self->peer));
        WEFT_TRY(weft_recv(self->peer, &self->number, 1));
        CHECK(!(atomic_fetch_or(&self->lobby->seen, 1U << self->number) >> self->number & 1));
        weft_close(self->peer);
    }
    WEFT_RETURN(0);
}

/* On a Unix listener, whose abstract name the kernel picks. */
WEFT_ASYNC_DEFINE(int, accepting, ((struct script, script)),
                  (struct lobby lobby; WEFT_SCOPE(void) team; unsigned char number;))
{
    struct lobby *lobby = &self->lobby;

    WEFT_BEGIN;
    *lobby = (struct lobby){.address = {sizeof(sa_family_t), .any.sa_family = AF_UNIX}};
    REQUIRE(weft_listen(&lobby->listener, &lobby->address));
    WEFT_DEFER {
        weft_close(lobby->listener);
        for (unsigned i = 0; i < ACCEPTORS * CLIENTS_EACH; i++)
            weft_close(lobby->clients[i]);
    }
    REQUIRE(weft_socket_address(lobby->listener, &lobby->address));
    OPEN_TEAM(self->team);
    for (unsigned i = 0; i < ACCEPTORS; i++)
        ENLIST(self->team, admit_clients(lobby, offshoot(&self->script)));
    for (self->number = 0; self->number < ACCEPTORS * CLIENTS_EACH; self->number++) {
        WEFT_TRY(weft_sleep(WEFT_US(roll(&self->script, 100))));
        WEFT_TRY(weft_connect(&lobby->clients[self->number], &lobby->address));
        CHECK_EQ(UNFAULTED(send(weft_descriptor(lobby->clients[self->number]), &self->number, 1,
                                MSG_NOSIGNAL)) == 1 ||
                     errno == EPIPE,
                 true);
    }
    WEFT_TRY(weft_scope_join(self->team));
    CHECK_EQ(lobby->seen, (1U << ACCEPTORS * CLIENTS_EACH) - 1);
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, read_until_closed, ((weft_socket, socket)), (char byte; ssize_t result;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(self->result, weft_recv(self->socket, &self->byte, 1));
    CHECK(self->result < 0);
    WEFT_RETURN(self->result == -ECANCELED || self->result == -EBADF ? 0 : (int)self->result);
}

WEFT_ASYNC_DEFINE(int, closing_under_reader, ((struct script, script)),
                  (weft_socket ends[2]; WEFT_SCOPE(void) team; char byte; ssize_t result;))
{
    WEFT_BEGIN;
    REQUIRE(weft_socket_pair(&self->ends[0], &self->ends[1]));
    WEFT_DEFER {
        close_pair(self->ends);
    }
    OPEN_TEAM(self->team);
    ENLIST(self->team, read_until_closed(self->ends[0]));
    WEFT_TRY(weft_sleep(WEFT_US(roll(&self->script, 100))));
    REQUIRE(weft_close(self->ends[0]));
    PERSIST(self->result, weft_recv(self->ends[1], &self->byte, 1));
    REQUIRE((int)self->result);
    CHECK_EQ(self->result, 0);
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_RETURN(0);
}
