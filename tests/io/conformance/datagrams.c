/* UDP: boundaries, sources, truncation, batches and errors. */
#include "io/conformance/steps.h"

struct ends {
    weft_socket ours, theirs;
    weft_address our_address, their_address;
};

static void open_ends(struct ends *ends)
{
    ends->ours = open_udp(&ends->our_address);
    ends->theirs = open_udp(&ends->their_address);
}

/* A datagram's bytes depend on its size, so that one cannot pass for a piece of another. */
WEFT_ASYNC(void, send_datagram, ((struct ends *, ends), (size_t, size)), (char data[60000];))
{
    WEFT_BEGIN;
    make_sample(self->data, self->size, self->size);
    CHECK_AWAIT(weft_send_to(self->ends->theirs, self->data, self->size, &self->ends->our_address),
                self->size);
    WEFT_RETURN();
}

WEFT_ASYNC(void, expect_datagram, ((struct ends *, ends), (size_t, size)),
           (char data[60000]; weft_address from;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_recv_from(self->ends->ours, self->data, sizeof self->data, &self->from),
                self->size);
    CHECK(is_sample(self->data, self->size, self->size));
    CHECK(weft_address_equal(&self->from, &self->ends->their_address));
    WEFT_RETURN();
}

/* A driver that takes a short read to mean an empty socket would miss all but the first. */
CASE(datagrams, each_keeps_its_size_its_source_and_its_place, (struct ends ends; size_t i;))
{
    static const size_t sizes[] = {1, 0, 1400, 0, 60000, 2};

    WEFT_BEGIN;
    open_ends(&self->ends);
    for (self->i = 0; self->i < 6; self->i++)
        WEFT_AWAIT(send_datagram(&self->ends, sizes[self->i]));
    for (self->i = 0; self->i < 6; self->i++)
        WEFT_AWAIT(expect_datagram(&self->ends, sizes[self->i]));
    WEFT_RETURN();
}

CASE(datagrams, one_that_does_not_fit_is_an_error_and_is_lost,
     (struct ends ends; char data[10]; struct iovec part; weft_buffer * buffer;))
{
    WEFT_BEGIN;
    open_ends(&self->ends);
    self->part = (struct iovec){self->data, 10};
    self->buffer = NULL;
    WEFT_AWAIT(send_datagram(&self->ends, 11));
    CHECK_AWAIT(weft_recv_from(self->ends.ours, self->data, 10, NULL), -EMSGSIZE);
    WEFT_AWAIT(send_datagram(&self->ends, 11));
    CHECK_AWAIT(weft_recv(self->ends.ours, self->data, 10), -EMSGSIZE);
    WEFT_AWAIT(send_datagram(&self->ends, 11));
    CHECK_AWAIT(weft_recv_vectored(self->ends.ours, &self->part, 1), -EMSGSIZE);
    WEFT_AWAIT(send_datagram(&self->ends, 32 * KIB + 1));
    CHECK_AWAIT(weft_recv_pooled(self->ends.ours, &self->buffer), -EMSGSIZE);
    CHECK(!self->buffer);
    WEFT_AWAIT(send_datagram(&self->ends, 10));
    CHECK_AWAIT(weft_recv(self->ends.ours, self->data, 10), 10);
    WEFT_RETURN();
}

CASE(datagrams, a_send_needs_a_destination_and_a_size_that_udp_can_carry,
     (struct ends ends; char data[70000];))
{
    WEFT_BEGIN;
    open_ends(&self->ends);
    make_sample(self->data, sizeof self->data, 0);
    CHECK_AWAIT(weft_send(self->ends.theirs, "x", 1), -EDESTADDRREQ);
    CHECK_AWAIT(weft_send_to(self->ends.theirs, self->data, 70000, &self->ends.our_address),
                -EMSGSIZE);
    CHECK_AWAIT(weft_timeout(0, weft_send_to(self->ends.theirs, "", 0, &self->ends.our_address)),
                0);
    WEFT_AWAIT(expect_datagram(&self->ends, 0));
    WEFT_RETURN();
}

CASE(datagrams, a_vectored_send_is_one_datagram,
     (struct ends ends; char data[30]; struct iovec parts[2];))
{
    WEFT_BEGIN;
    open_ends(&self->ends);
    make_sample(self->data, 30, 30);
    self->parts[0] = (struct iovec){self->data, 10};
    self->parts[1] = (struct iovec){self->data + 10, 20};
    CHECK_EQ(weft_udp_connect(self->ends.theirs, &self->ends.our_address), 0);
    CHECK_AWAIT(weft_send_vectored(self->ends.theirs, self->parts, 2), 30);
    WEFT_AWAIT(expect_datagram(&self->ends, 30));
    WEFT_RETURN();
}

CASE(datagrams, a_connected_socket_hears_only_its_peer,
     (struct ends ends; weft_socket stranger; weft_address address;))
{
    WEFT_BEGIN;
    open_ends(&self->ends);
    self->stranger = open_udp(&self->address);
    CHECK_EQ(weft_udp_connect(self->ends.ours, &self->ends.their_address), 0);
    CHECK_AWAIT(weft_send_to(self->stranger, "x", 1, &self->ends.our_address), 1);
    WEFT_AWAIT(send_datagram(&self->ends, 5));
    WEFT_AWAIT(expect_datagram(&self->ends, 5));
    WEFT_RETURN();
}

CASE(datagrams, a_refusal_reaches_a_waiting_receive_once,
     (struct ends ends; pending reader; char byte;))
{
    WEFT_BEGIN;
    open_ends(&self->ends);
    CHECK_EQ(weft_udp_connect(self->ends.ours, &self->ends.their_address), 0);
    CHECK_EQ(weft_close(self->ends.theirs), 0);
    START(weft_recv(self->ends.ours, &self->byte, 1), &self->reader);
    CHECK_AWAIT(weft_send(self->ends.ours, "x", 1), 1);
    CHECK_RESULT(&self->reader, -ECONNREFUSED);
    CHECK_AWAIT(weft_timeout(WEFT_MS(1), weft_recv(self->ends.ours, &self->byte, 1)), -ETIMEDOUT);
    WEFT_RETURN();
}

enum {
    BATCH = WEFT_DATAGRAMS_MAX + 6,
    ROOM = 50,
};

CASE(datagrams, batches_keep_order_and_mark_what_was_cut,
     (struct ends ends; weft_datagram batch[BATCH]; char data[BATCH][BATCH]; int done, count;))
{
    WEFT_BEGIN;
    open_ends(&self->ends);
    CHECK_AWAIT(weft_send_batch(self->ends.theirs, self->batch, 0), -EINVAL);
    CHECK_AWAIT(weft_recv_batch(self->ends.ours, self->batch, 0), -EINVAL);
    for (size_t i = 0; i < BATCH; i++) {
        make_sample(self->data[i], i, i);
        self->batch[i] = (weft_datagram){self->data[i], i, .peer = self->ends.our_address};
    }
    for (self->done = 0; self->done < BATCH; self->done += self->count) {
        WEFT_AWAIT(self->count, weft_send_batch(self->ends.theirs, self->batch + self->done,
                                                BATCH - self->done));
        CHECK(self->count > 0 && self->count <= WEFT_DATAGRAMS_MAX);
    }
    for (size_t i = 0; i < BATCH; i++) {
        make_sample(self->data[i], BATCH, 1000);
        self->batch[i] = (weft_datagram){self->data[i], .capacity = ROOM};
    }
    for (self->done = 0; self->done < BATCH; self->done += self->count) {
        WEFT_AWAIT(self->count,
                   weft_recv_batch(self->ends.ours, self->batch + self->done, BATCH - self->done));
        CHECK(self->count > 0 && self->count <= WEFT_DATAGRAMS_MAX);
    }
    for (size_t i = 0; i < BATCH; i++) {
        CHECK_EQ(self->batch[i].length, i < ROOM ? i : ROOM);
        CHECK_EQ(self->batch[i].is_truncated, i > ROOM);
        CHECK(is_sample(self->data[i], self->batch[i].length, i));
        CHECK(weft_address_equal(&self->batch[i].peer, &self->ends.their_address));
    }
    WEFT_RETURN();
}

CASE(datagrams, any_number_of_tasks_may_send_at_once,
     (struct ends ends; WEFT_HANDLE(void) senders[16]; int i;))
{
    WEFT_BEGIN;
    open_ends(&self->ends);
    for (int i = 0; i < 16; i++)
        START_ON(i % 2, send_datagram(&self->ends, 8), &self->senders[i]);
    for (self->i = 0; self->i < 16; self->i++) {
        CHECK_AWAIT(weft_join(&self->senders[self->i], NULL), 0);
        WEFT_AWAIT(expect_datagram(&self->ends, 8));
    }
    WEFT_RETURN();
}

CASE(datagrams, a_port_is_free_as_soon_as_its_socket_is_closed,
     (weft_socket socket, second; weft_address address; pending reader; char byte; int round;))
{
    WEFT_BEGIN;
    self->socket = open_udp(&self->address);
    for (self->round = 0; self->round < 40; self->round++) {
        START_ON(self->round % 2,
                 weft_timeout(WEFT_US(100), weft_recv_from(self->socket, &self->byte, 1, NULL)),
                 &self->reader);
        CHECK_RESULT(&self->reader, -ETIMEDOUT);
        CHECK_EQ(weft_udp_open(&self->second, &self->address), -EADDRINUSE);
        CHECK_EQ(weft_close(self->socket), 0);
        CHECK_EQ(weft_udp_open(&self->socket, &self->address), 0);
    }
    WEFT_RETURN();
}
