/* Every other way to read a socket finds the bytes that were read ahead, in order. */
#include "io/uring/ahead.h"

enum call {
    PLAIN,
    VECTORED,
    FROM,
    BATCH,
    DESCRIPTORS,
    CALLS
};

/* Takes up to 7 bytes. */
WEFT_ASYNC(int, nibble, ((struct feed *, feed), (enum call, call)),
           (char data[7]; struct iovec parts[3]; weft_address peer; weft_datagram datagram;
            weft_descriptors descriptors; ssize_t length;))
{
    weft_socket socket = self->feed->link.ours;

    WEFT_BEGIN;
    if (self->call == PLAIN) {
        WEFT_TRY(self->length, weft_recv(socket, self->data, 7));
    } else if (self->call == VECTORED) {
        self->parts[0] = (struct iovec){self->data, 3};
        self->parts[1] = (struct iovec){NULL, 0};
        self->parts[2] = (struct iovec){self->data + 3, 4};
        WEFT_TRY(self->length, weft_recv_vectored(socket, self->parts, 3));
    } else if (self->call == FROM) {
        WEFT_TRY(self->length, weft_recv_from(socket, self->data, 7, &self->peer));
    } else if (self->call == BATCH) {
        self->datagram = (weft_datagram){.data = self->data, .capacity = 7};
        CHECK_AWAIT(weft_recv_batch(socket, &self->datagram, 1), 1);
        self->length = (ssize_t)self->datagram.length;
    } else {
        self->descriptors = (weft_descriptors){0};
        WEFT_TRY(self->length, weft_recv_descriptors(socket, self->data, 7, &self->descriptors));
    }
    consume(self->feed, self->data, self->length);
    WEFT_RETURN((int)self->length);
}

Test(mixing, each_receive_takes_its_part_of_the_backlog_and_then_the_rest)
{
    struct feed feed = START_FEED(.workers = 1);

    for (enum call call = 0; call < CALLS; call++) {
        WEFT_HANDLE(int) reader;

        supply_ahead(&feed, 10);
        supply_ahead(&feed, 10);
        CHECK_RUN(feed, nibble(&feed, call), 7);
        CHECK_RUN(feed, nibble(&feed, call), 3);
        CHECK_RUN(feed, nibble(&feed, call), 7);
        CHECK_RUN(feed, take(&feed), 3);

        cr_assert_eq(weft_runtime_spawn(feed.runtime, nibble(&feed, call), &reader), 0);
        SPIN_UNTIL(!is_read_ahead(&feed));
        supply(&feed, 10);
        CHECK_JOIN(&reader, 7);
        CHECK_RUN(feed, take(&feed), 3);
    }
    stop_feed(&feed);
}

Test(mixing, readiness_counts_the_backlog_and_still_reports_writing)
{
    struct feed feed = START_FEED(.workers = 1);
    const unsigned both = WEFT_READABLE | WEFT_WRITABLE;

    supply_ahead(&feed, 10);
    CHECK_RUN(feed, weft_ready(feed.link.ours, WEFT_READABLE), WEFT_READABLE);
    CHECK_RUN(feed, weft_ready(feed.link.ours, both), both);
    CHECK_RUN(feed, take(&feed), 10);
    CHECK_RUN(feed, weft_ready(feed.link.ours, both), WEFT_WRITABLE);
    supply(&feed, 10);
    CHECK_RUN(feed, weft_ready(feed.link.ours, WEFT_READABLE), WEFT_READABLE);
    CHECK_RUN(feed, take(&feed), 10);
    cr_assert(!is_read_ahead(&feed));
    stop_feed(&feed);
}

WEFT_ASYNC(int, splice_back, ((struct feed *, feed), (size_t, size)),
           (weft_pipe pipe[2]; ssize_t moved;))
{
    weft_socket socket = self->feed->link.ours;

    WEFT_BEGIN;
    CHECK_EQ(weft_pipe_create(&self->pipe[0], &self->pipe[1]), 0);
    WEFT_AWAIT(self->moved, weft_splice(socket, socket, self->pipe, self->size));
    weft_close(self->pipe[0]);
    weft_close(self->pipe[1]);
    WEFT_RETURN((int)self->moved);
}

Test(mixing, a_splice_moves_the_backlog_first_and_no_more_than_was_asked)
{
    struct feed feed = START_FEED(.workers = 1);
    WEFT_HANDLE(int) mover;
    char back[30];

    supply_ahead(&feed, 10);
    supply_ahead(&feed, 10);
    CHECK_RUN(feed, splice_back(&feed, 13), 13);
    cr_assert_eq(weft_runtime_spawn(feed.runtime, splice_back(&feed, 17), &mover), 0);
    SPIN_UNTIL(!is_read_ahead(&feed));
    supply(&feed, 15);
    CHECK_JOIN(&mover, 17);
    consume(&feed, back, recv(feed.link.theirs, back, sizeof back, MSG_WAITALL));
    CHECK_RUN(feed, take(&feed), 5);
    stop_feed(&feed);
}

WEFT_ASYNC(int, read_across_messages, ((struct feed *, feed)),
           (weft_stream stream; weft_bytes bytes;))
{
    WEFT_BEGIN;
    weft_stream_init(&self->stream, self->feed->link.ours);
    supply(self->feed, 10);
    while (self->feed->received < self->feed->sent) {
        CHECK_AWAIT(weft_stream_read_exact(&self->stream, &self->bytes, 15, 100), 15);
        consume(self->feed, self->bytes.data, 15);
    }
    WEFT_RETURN(weft_stream_close(&self->stream));
}

Test(mixing, a_stream_frames_across_the_backlog)
{
    struct feed feed = START_FEED(.workers = 1);

    supply_ahead(&feed, 10);
    supply_ahead(&feed, 10);
    CHECK_RUN(feed, read_across_messages(&feed), 0);
    stop_feed(&feed);
}

/* As docs/io.md says to, in steps so small that the task's budget runs out. */
WEFT_ASYNC(int, hand_over, ((struct feed *, feed)), (int descriptor, length;))
{
    WEFT_BEGIN;
    self->descriptor = weft_descriptor(self->feed->link.ours);
    supply(self->feed, 100);
    do
        WEFT_AWAIT(self->length, weft_timeout(0, nibble(self->feed, PLAIN)));
    while (self->length > 0);
    CHECK_EQ(self->length, -ETIMEDOUT);
    CHECK(!is_request_running(self->feed));
    WEFT_RETURN(self->descriptor);
}

Test(mixing, a_socket_that_is_drained_and_handed_over_loses_nothing)
{
    struct feed feed = START_FEED(.workers = 1);

    for (size_t round = 0; round < 64; round++) {
        char data[200];
        int descriptor;

        supply_ahead(&feed, 1 + round * 16);
        supply_ahead(&feed, 1000);
        cr_assert_eq(weft_block_on(feed.runtime, hand_over(&feed), &descriptor), 0);
        supply(&feed, 100);
        while (feed.received < feed.sent) {
            cr_assert_eq(poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, 10000), 1);
            consume(&feed, data, read(descriptor, data, sizeof data));
        }
        supply(&feed, 1);
        CHECK_RUN(feed, take(&feed), 1);
        cr_assert(!is_read_ahead(&feed));
        close_link(feed.link);
        feed = add_feed(feed.runtime);
    }
    stop_feed(&feed);
}

Test(mixing, an_adopted_socket_is_never_read_ahead)
{
    struct feed feed = START_FEED(.workers = 1);
    struct feed adopted = {feed.runtime, open_tcp_link(), 0, 0};

    supply(&adopted, 1);
    CHECK_RUN(adopted, take(&adopted), 1);
    cr_assert(!is_read_ahead(&adopted));
    close_link(adopted.link);
    stop_feed(&feed);
}
