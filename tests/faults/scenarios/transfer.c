/* Moving the pattern through a pair of sockets, by each call that sends or receives. */
#include "faults/scenarios/transfer.h"

#include "faults/scenarios/connections.h"
#include "faults/scenarios/pattern.h"

#include <string.h>

enum {
    CHUNK = 3000,
    LENT_SIZE = 16 * 1024, /* the least that a ring sends without a copy */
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

WEFT_ASYNC(int, lend_pattern, ((struct transfer *, transfer), (struct script, script)),
           (weft_buffer * buffer; size_t progress; ssize_t result; unsigned step;))
{
    struct transfer *transfer = self->transfer;

    WEFT_BEGIN;
    self->buffer = NULL;
    WEFT_DEFER {
        weft_buffer_release(&self->buffer);
    }
    for (self->step = 0; self->step < self->script.steps; self->step += 4) {
        REQUIRE(weft_buffer_acquire(&self->buffer, LENT_SIZE));
        write_pattern(self->buffer->data, self->buffer->length = LENT_SIZE, transfer->sent);
        self->progress = 0;
        HURRY(self->result, weft_send_zero_copy(transfer->from, &self->buffer, &self->progress));
        weft_buffer_release(&self->buffer);
        transfer->sent += self->progress;
        if (self->result >= 0)
            CHECK(self->progress == LENT_SIZE && self->result == LENT_SIZE);
        else if (!is_own_timeout(self->result))
            WEFT_RETURN((int)self->result);
    }
    WEFT_RETURN(weft_socket_shutdown(transfer->from, SHUT_WR));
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

WEFT_ASYNC_DEFINE(int, transfer_pattern,
                  ((const weft_socket *, ends), (struct script, script), (bool, lends)),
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
    if (self->lends)
        ENLIST(self->team, lend_pattern(&self->transfer, offshoot(&self->script)));
    else
        ENLIST(self->team, send_pattern(&self->transfer, offshoot(&self->script)));
    WEFT_TRY(weft_scope_join(self->team));
    CHECK_EQ(self->transfer.received, self->transfer.sent);
    WEFT_RETURN(0);
}
