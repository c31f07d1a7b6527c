/* Copies between sockets that are cut short or refused. */
#include "io/network.h"
#include "io/stream/fixtures.h"

#include <linux/net_tstamp.h>

enum {
    AMOUNT = 60000 /* the first pair of sockets holds it, and the second does not */
};

struct line {
    weft_socket near[2], far[2];
    weft_pipe pipe[2];
};

static void lay(struct line *line)
{
    CHECK_EQ(weft_socket_pair(&line->near[0], &line->near[1]), 0);
    CHECK_EQ(weft_socket_pair(&line->far[0], &line->far[1]), 0);
    CHECK_EQ(weft_pipe_create(&line->pipe[0], &line->pipe[1]), 0);
    CHECK_EQ(weft_socket_set_option(line->far[0], SOL_SOCKET, SO_SNDBUF, &(int){1}, sizeof(int)),
             0);
}

WEFT_ASYNC(ssize_t, relay, ((struct line *, line), (size_t, size), (size_t *, progress)),
           (ssize_t result;))
{
    struct line *line = self->line;

    WEFT_BEGIN;
    WEFT_AWAIT(self->result,
               weft_splice(line->near[1], line->far[0], line->pipe, self->size, self->progress));
    WEFT_RETURN(self->result);
}

ASYNC_TEST(splice, goes_on_after_each_cancellation_and_loses_no_byte, 0,
           (struct line line; char back[AMOUNT]; size_t sent, received, progress; ssize_t result;
            unsigned cuts;))
{
    WEFT_BEGIN;
    lay(&self->line);
    for (self->sent = 0; self->sent < AMOUNT - 1000; self->sent += 1000)
        CHECK_AWAIT(weft_send_all(self->line.near[0], plenty() + self->sent, 1000), 1000);
    for (self->sent = self->received = self->cuts = 0; self->sent < AMOUNT;) {
        self->progress = 0;
        WEFT_AWAIT(self->result, weft_timeout(WEFT_MS(1), relay(&self->line, AMOUNT - self->sent,
                                                                &self->progress)));
        CHECK(self->result == -ETIMEDOUT || self->result == (ssize_t)(AMOUNT - self->sent));
        /* Older kernels splice past a full buffer, so the first copy also runs out of input. */
        if (self->result < 0 && self->cuts++ == 0)
            CHECK_AWAIT(weft_send_all(self->line.near[0], plenty() + AMOUNT - 1000, 1000), 1000);
        for (self->sent += self->progress; self->received < self->sent;
             self->received += (size_t)self->result) {
            WEFT_AWAIT(self->result, weft_recv(self->line.far[1], self->back + self->received,
                                               AMOUNT - self->received));
            CHECK(self->result > 0);
        }
    }
    CHECK(self->cuts > 0);
    CHECK(memcmp(self->back, plenty(), AMOUNT) == 0);
    WEFT_RETURN();
}

ASYNC_TEST(splice, sends_no_more_of_what_the_pipe_holds_than_was_asked, 0,
           (struct line line; char back[4];))
{
    WEFT_BEGIN;
    lay(&self->line);
    CHECK_AWAIT(weft_pipe_write(self->line.pipe[1], "abc", 3), 3);
    CHECK_AWAIT(relay(&self->line, 2, NULL), 2);
    CHECK_AWAIT(weft_recv(self->line.far[1], self->back, 4), 2);
    CHECK_AWAIT(weft_pipe_read(self->line.pipe[0], self->back + 2, 2), 1);
    CHECK(memcmp(self->back, "abc", 3) == 0);
    WEFT_RETURN();
}

ASYNC_TEST(splice, goes_past_urgent_data_as_a_receive_does, 0,
           (struct line line; struct link link; char back[12]; int has_ended;))
{
    struct line *line = &self->line;

    WEFT_BEGIN;
    lay(line);
    weft_close(line->near[1]);
    /* So that the sink holds several small writes. */
    CHECK_EQ(
        weft_socket_set_option(line->far[0], SOL_SOCKET, SO_SNDBUF, &(int){AMOUNT}, sizeof(int)),
        0);
    for (self->has_ended = 0; self->has_ended < 2; self->has_ended++) {
        self->link = open_tcp_link();
        line->near[1] = self->link.ours;
        CHECK_EQ(send(self->link.theirs, "before!", 7, MSG_OOB), 7);
        CHECK_EQ(send(self->link.theirs, "after", 5, 0), 5);
        if (self->has_ended)
            CHECK_EQ(shutdown(self->link.theirs, SHUT_WR), 0);
        CHECK_AWAIT(weft_timeout(PATIENCE, relay(line, self->has_ended ? WEFT_TO_END : 11, NULL)),
                    11);
        CHECK_AWAIT(weft_recv(line->far[1], self->back, sizeof self->back), 11);
        CHECK(memcmp(self->back, "beforeafter", 11) == 0);
        close_link(self->link);
    }
    WEFT_RETURN();
}

ASYNC_TEST(splice, does_not_spin_on_a_source_with_an_error_queue, 1,
           (struct line line; struct link link; weft_time began; uint64_t calls;))
{
    static const int stamps = SOF_TIMESTAMPING_TX_SOFTWARE | SOF_TIMESTAMPING_SOFTWARE;

    WEFT_BEGIN;
    lay(&self->line);
    weft_close(self->line.near[1]);
    self->link = open_tcp_link();
    self->line.near[1] = self->link.ours;
    CHECK_EQ(weft_socket_set_option(self->link.ours, SOL_SOCKET, SO_TIMESTAMPING, &stamps,
                                    sizeof stamps),
             0);
    CHECK_AWAIT(send_byte(self->link.ours, 's'), 1);
    CHECK_WAITS_IDLY(relay(&self->line, 1, NULL));
    CHECK_EQ(write(self->link.theirs, "r", 1), 1);
    CHECK_AWAIT(relay(&self->line, 1, NULL), 1);
    close_link(self->link);
    WEFT_RETURN();
}

ASYNC_TEST(splice, refuses_what_is_not_one_pipe, 0, (struct line line; weft_pipe spare[2];))
{
    struct line *line = &self->line;

    WEFT_BEGIN;
    lay(line);
    CHECK_AWAIT(weft_send(line->near[0], "!", 1), 1);
    CHECK_AWAIT(weft_splice(line->near[1], line->far[0], NULL, 1), -EINVAL);
    CHECK_EQ(weft_pipe_create(&self->spare[0], &self->spare[1]), 0);
    self->spare[0] = line->pipe[0];
    CHECK_AWAIT(weft_splice(line->near[1], line->far[0], self->spare, 1), -EINVAL);
    self->spare[0] = line->pipe[1];
    self->spare[1] = line->pipe[0];
    CHECK_AWAIT(weft_splice(line->near[1], line->far[0], self->spare, 1), -EBADF);
    self->spare[1] = (weft_pipe){{0}};
    CHECK_AWAIT(weft_splice(line->near[1], line->far[0], self->spare, 1), -EBADF);
    CHECK_AWAIT(relay(line, 1, NULL), 1);
    WEFT_RETURN();
}

WEFT_ASYNC(void, close_after_a_turn, ((weft_io, io)), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(weft_yield());
    CHECK_EQ(weft_io_close(self->io), 0);
    WEFT_RETURN();
}

ASYNC_TEST(splice, closing_any_handle_cancels_it_while_it_waits_for_the_source, 0,
           (struct line line; ssize_t result; unsigned end;))
{
    struct line *line = &self->line;

    WEFT_BEGIN;
    for (self->end = 0; self->end < 4; self->end++) {
        lay(line);
        WEFT_AWAIT(weft_join_all(
            WEFT_BRANCH(&self->result, relay(line, 1, NULL)),
            WEFT_BRANCH(NULL, close_after_a_turn((weft_io[]){line->near[1].io, line->far[0].io,
                                                             line->pipe[0].io,
                                                             line->pipe[1].io}[self->end]))));
        CHECK_EQ(self->result, -ECANCELED);
    }
    WEFT_RETURN();
}
