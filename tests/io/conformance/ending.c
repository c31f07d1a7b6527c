/* How a connection ends: by a close, a half-close or a reset. */
#include "io/conformance/steps.h"

/* Checks that each kind of receive gives `expected` and no buffer. */
WEFT_ASYNC(void, check_every_receive, ((weft_socket, socket), (ssize_t, expected)),
           (char byte; struct iovec part; weft_buffer * buffer;))
{
    WEFT_BEGIN;
    self->part = (struct iovec){&self->byte, 1};
    self->buffer = NULL;
    CHECK_AWAIT(weft_recv(self->socket, &self->byte, 1), self->expected);
    CHECK_AWAIT(weft_recv_vectored(self->socket, &self->part, 1), self->expected);
    CHECK_AWAIT(weft_recv_pooled(self->socket, &self->buffer), self->expected);
    CHECK_AWAIT(weft_timeout(0, weft_recv(self->socket, &self->byte, 1)), self->expected);
    CHECK(!self->buffer);
    WEFT_RETURN();
}

CASE(ending, the_end_comes_after_the_last_byte_and_stays, (struct connection ends;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_connection(&self->ends));
    CHECK_AWAIT(send_sample(self->ends.theirs, 0, 1000), 1000);
    CHECK_EQ(weft_close(self->ends.theirs), 0);
    CHECK_AWAIT(receive_sample(self->ends.ours, 0, SIZE_MAX), 1000);
    WEFT_AWAIT(check_every_receive(self->ends.ours, 0));
    WEFT_RETURN();
}

/* A driver that takes a short read to mean an empty socket would wait here for ever. */
CASE(ending, an_end_that_arrives_together_with_data_is_not_missed,
     (struct connection ends; pending reader; int round;))
{
    WEFT_BEGIN;
    for (self->round = 0; self->round < 60; self->round++) {
        if (self->round % 3 == 0)
            CHECK_EQ(weft_socket_pair(&self->ends.ours, &self->ends.theirs), 0);
        else
            WEFT_AWAIT(open_connection(&self->ends));
        START_ON(self->round % 2, receive_sample(self->ends.ours, 0, SIZE_MAX), &self->reader);
        WEFT_AWAIT(settle());
        CHECK_AWAIT(send_sample(self->ends.theirs, 0, 10), 10);
        CHECK_EQ(weft_socket_shutdown(self->ends.theirs, SHUT_WR), 0);
        CHECK_RESULT(&self->reader, 10);
    }
    WEFT_RETURN();
}

CASE(ending, a_half_close_leaves_the_other_direction_open,
     (struct connection ends; pending reader;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_connection(&self->ends));
    START(receive_sample(self->ends.ours, 0, SIZE_MAX), &self->reader);
    CHECK_EQ(weft_socket_shutdown(self->ends.ours, SHUT_WR), 0);
    CHECK_AWAIT(weft_send(self->ends.ours, "x", 1), -EPIPE);
    WEFT_AWAIT(check_every_receive(self->ends.theirs, 0));
    CHECK(!weft_is_finished(self->reader));
    CHECK_AWAIT(send_sample(self->ends.theirs, 0, 2 * MIB), 2 * MIB);
    CHECK_EQ(weft_close(self->ends.theirs), 0);
    CHECK_RESULT(&self->reader, 2 * MIB);
    WEFT_RETURN();
}

CASE(ending, shutting_down_input_ends_a_waiting_receive, (struct connection ends; pending reader;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_connection(&self->ends));
    START(receive_sample(self->ends.ours, 0, SIZE_MAX), &self->reader);
    CHECK_EQ(weft_socket_shutdown(self->ends.ours, SHUT_RD), 0);
    CHECK_RESULT(&self->reader, 0);
    CHECK_AWAIT(send_sample(self->ends.ours, 0, 10), 10);
    CHECK_AWAIT(receive_sample(self->ends.theirs, 0, 10), 10);
    WEFT_RETURN();
}

CASE(ending, a_reset_fails_a_waiting_receive_and_later_sends,
     (struct connection ends; pending reader; weft_buffer * buffer;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_connection(&self->ends));
    self->buffer = NULL;
    START(weft_recv_pooled(self->ends.ours, &self->buffer), &self->reader);
    reset_connection(self->ends.theirs);
    CHECK_RESULT(&self->reader, -ECONNRESET);
    CHECK(!self->buffer);
    CHECK_AWAIT(weft_send(self->ends.ours, "x", 1), -EPIPE);
    WEFT_RETURN();
}

CASE(ending, a_reset_is_kept_for_the_next_receive, (struct connection ends;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_connection(&self->ends));
    CHECK_AWAIT(weft_timeout(WEFT_US(100), receive_sample(self->ends.ours, 0, 1)), -ETIMEDOUT);
    reset_connection(self->ends.theirs);
    CHECK_AWAIT(weft_ready(self->ends.ours, WEFT_READABLE), WEFT_READABLE);
    WEFT_AWAIT(settle());
    CHECK_AWAIT(receive_sample(self->ends.ours, 0, 1), -ECONNRESET);
    WEFT_RETURN();
}

/* The reset is how a sender learns that its last bytes were never read. */
CASE(ending, closing_on_unread_input_resets_even_a_busy_connection,
     (struct connection ends; pending reader; weft_buffer * buffer; int round;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_connection(&self->ends));
    for (self->round = 0; self->round < 2000; self->round++) {
        CHECK_AWAIT(weft_send(self->ends.theirs, "x", 1), 1);
        CHECK_AWAIT(weft_recv_pooled(self->ends.ours, &self->buffer), 1);
        weft_buffer_release(&self->buffer);
    }
    CHECK_AWAIT(weft_send(self->ends.theirs, "x", 1), 1);
    CHECK_AWAIT(weft_ready(self->ends.ours, WEFT_READABLE), WEFT_READABLE);
    CHECK_EQ(weft_close(self->ends.ours), 0);
    CHECK_AWAIT(receive_sample(self->ends.theirs, 0, 1), -ECONNRESET);
    WEFT_RETURN();
}

CASE(ending, a_close_cancels_the_reader_and_the_writer_together,
     (struct connection ends; pending reader, writer; char data[MIB];))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_connection(&self->ends));
    make_sample(self->data, MIB, 0);
    START(receive_sample(self->ends.ours, 0, 1), &self->reader);
    START_ON(1, weft_send_all(self->ends.ours, self->data, MIB), &self->writer);
    CHECK_AWAIT(weft_ready(self->ends.theirs, WEFT_READABLE), WEFT_READABLE);
    CHECK_EQ(weft_close(self->ends.ours), 0);
    CHECK_RESULT(&self->reader, -ECANCELED);
    CHECK_RESULT(&self->writer, -ECANCELED);
    WEFT_RETURN();
}

CASE(ending, another_runtime_may_close_a_handle, (struct connection ends; pending reader;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_connection(&self->ends));
    START(receive_sample(self->ends.ours, 0, 1), &self->reader);
    CHECK_EQ(weft_runtime_spawn(foreign_runtime(), close_handle(self->ends.ours.io), NULL), 0);
    CHECK_RESULT(&self->reader, -ECANCELED);
    CHECK_AWAIT(receive_sample(self->ends.theirs, 0, 1), 0);
    WEFT_RETURN();
}
