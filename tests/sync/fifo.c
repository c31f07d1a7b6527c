/* Bounded, unbounded and rendezvous channels: order, cancellation, select and threads. */
#include "sync/channel.h"
#include "sync/support.h"

TASK_TEST(fifo, waiting_senders_keep_their_order,
          (struct pipe pipe; WEFT_HANDLE(int) second, third; int values[8];))
{
    WEFT_BEGIN;
    self->pipe = open_pipe(1);
    CHECK_AWAIT(weft_channel_send(self->pipe.sender, 1), 0);
    START(weft_channel_send(self->pipe.sender, 2), &self->second);
    START(weft_channel_send(self->pipe.sender, 3), &self->third);
    CHECK(!weft_is_finished(self->second));
    CHECK_EQ(try_take(self->pipe.receiver), 1);
    CHECK_EQ(weft_channel_try_send(self->pipe.sender, 4), -EAGAIN);
    CHECK_AWAIT(weft_channel_recv_many(self->pipe.receiver, self->values, 8), 2);
    CHECK(self->values[0] == 2 && self->values[1] == 3);
    CHECK_JOIN(&self->second, 0);
    CHECK_JOIN(&self->third, 0);
    close_pipe(&self->pipe);
    WEFT_RETURN();
}

TASK_TEST(fifo, a_rendezvous_needs_both_sides,
          (struct pipe pipe; WEFT_HANDLE(int) peer; int value;))
{
    WEFT_BEGIN;
    self->pipe = open_pipe(0);
    CHECK_EQ(weft_channel_try_send(self->pipe.sender, 1), -EAGAIN);
    CHECK_AWAIT(weft_timeout(WEFT_US(1), weft_channel_send(self->pipe.sender, 1)), -ETIMEDOUT);
    CHECK_EQ(try_take(self->pipe.receiver), -EAGAIN);
    START(weft_channel_recv(self->pipe.receiver, &self->value), &self->peer);
    CHECK_EQ(weft_channel_try_send(self->pipe.sender, 2), 0);
    CHECK_JOIN(&self->peer, 0);
    CHECK_EQ(self->value, 2);
    close_pipe(&self->pipe);
    WEFT_RETURN();
}

TASK_TEST(fifo, a_woken_batch_takes_what_came_meanwhile,
          (struct pipe pipe; WEFT_HANDLE(int) batch; int values[3];))
{
    WEFT_BEGIN;
    self->pipe = open_pipe(8);
    START(weft_channel_recv_many(self->pipe.receiver, self->values, 3), &self->batch);
    for (int i = 1; i <= 4; i++)
        CHECK_EQ(weft_channel_try_send(self->pipe.sender, i), 0);
    CHECK_JOIN(&self->batch, 3);
    CHECK(self->values[0] == 1 && self->values[1] == 2 && self->values[2] == 3);
    CHECK_EQ(try_take(self->pipe.receiver), 4);
    close_pipe(&self->pipe);
    WEFT_RETURN();
}

TASK_TEST(fifo, a_receiver_cancelled_as_it_is_woken_keeps_its_value,
          (struct pipe pipe; WEFT_HANDLE(int) early, late, last; int values[3];))
{
    WEFT_BEGIN;
    self->pipe = open_pipe(1);
    START(weft_channel_recv(self->pipe.receiver, &self->values[0]), &self->early);
    START(weft_channel_recv(self->pipe.receiver, &self->values[1]), &self->late);
    START(weft_channel_recv(self->pipe.receiver, &self->values[2]), &self->last);
    weft_cancel(self->late);
    CHECK_JOIN(&self->late, -ECANCELED);
    CHECK_EQ(weft_channel_try_send(self->pipe.sender, 1), 0);
    weft_cancel(self->early);
    CHECK_EQ(try_take(self->pipe.receiver), -EAGAIN);
    CHECK_EQ(weft_channel_try_send(self->pipe.sender, 2), 0);
    CHECK_JOIN(&self->early, 0);
    CHECK_JOIN(&self->last, 0);
    CHECK(self->values[0] == 1 && self->values[2] == 2);
    close_pipe(&self->pipe);
    WEFT_RETURN();
}

TASK_TEST(fifo, one_branch_completes_when_two_peers_arrive,
          (struct pipe a, b; WEFT_HANDLE(int) select; int value;))
{
    WEFT_BEGIN;
    self->a = open_pipe(0);
    self->b = open_pipe(0);
    START(weft_select(
              WEFT_BRANCH(NULL, weft_channel_recv(self->a.receiver, &self->value)),
              WEFT_BRANCH(NULL, weft_timeout(PATIENCE, weft_channel_send(self->b.sender, 2)))),
          &self->select);
    CHECK_EQ(try_take(self->b.receiver), 2);
    CHECK_EQ(weft_channel_try_send(self->a.sender, 1), -EAGAIN);
    weft_channel_close(self->a.sender);
    CHECK_JOIN(&self->select, 2);
    close_pipe(&self->a);
    close_pipe(&self->b);
    WEFT_RETURN();
}

TASK_TEST(fifo, a_select_does_not_meet_itself, (struct pipe pipe; int value;))
{
    WEFT_BEGIN;
    self->pipe = open_pipe(0);
    CHECK_AWAIT(weft_select(WEFT_BRANCH(NULL, weft_channel_recv(self->pipe.receiver, &self->value)),
                            WEFT_BRANCH(NULL, weft_channel_send(self->pipe.sender, 1)),
                            WEFT_BRANCH(NULL, weft_sleep(WEFT_MS(1)))),
                4);
    CHECK_AWAIT(
        weft_join_all(WEFT_BRANCH(NULL, weft_channel_recv(self->pipe.receiver, &self->value)),
                      WEFT_BRANCH(NULL, weft_channel_send(self->pipe.sender, 5))),
        0);
    CHECK_EQ(self->value, 5);
    close_pipe(&self->pipe);
    WEFT_RETURN();
}

TASK_TEST(fifo, an_always_ready_channel_lets_others_run,
          (struct pipe pipe; WEFT_HANDLE(void) other; atomic_int ran;))
{
    WEFT_BEGIN;
    self->pipe = open_pipe(WEFT_UNBOUNDED);
    self->ran = 0;
    CHECK_EQ(weft_spawn(count_once(&self->ran), &self->other), 0);
    while (!self->ran)
        CHECK_AWAIT(weft_channel_send(self->pipe.sender, 0), 0);
    CHECK(weft_channel_length(self->pipe.sender) <= 256);
    CHECK_EQ(weft_channel_send_wait(self->pipe.sender, 1, 0), -EDEADLK);
    CHECK_AWAIT(weft_join(&self->other, NULL), 0);
    close_pipe(&self->pipe);
    WEFT_RETURN();
}

Test(fifo, a_thread_that_times_out_has_no_effect)
{
    struct pipe pipe = open_pipe(1);
    int values[2];

    cr_assert_eq(weft_channel_recv_wait(pipe.receiver, values, WEFT_MS(1)), -ETIMEDOUT);
    cr_assert_eq(weft_channel_send_wait(pipe.sender, 1, 0), 0);
    cr_assert_eq(weft_channel_send_wait(pipe.sender, 2, WEFT_MS(1)), -ETIMEDOUT);
    cr_assert_eq(weft_channel_recv_many_wait(pipe.receiver, values, 2, WEFT_FOREVER), 1);
    cr_assert_eq(values[0], 1);
    close_pipe(&pipe);
}

Test(fifo, an_unbounded_channel_grows_in_order_and_gives_a_burst_back)
{
    struct pipe pipe = open_pipe(WEFT_UNBOUNDED);
    const struct weft__ring *ring = &WEFT__END(pipe.sender)->channel->ring;
    int sent = 0, taken = 0;

    while (sent < 200000) {
        for (int i = 0; i < 3; i++)
            CHECK_EQ(weft_channel_try_send(pipe.sender, sent++), 0);
        CHECK_EQ(try_take(pipe.receiver), taken++);
    }
    while (taken < sent)
        CHECK_EQ(try_take(pipe.receiver), taken++);
    cr_assert_gt(ring->slots, 100000);
    for (int i = 0; i < 100; i++) {
        CHECK_EQ(weft_channel_try_send(pipe.sender, i), 0);
        CHECK_EQ(try_take(pipe.receiver), i);
    }
    cr_assert_lt(ring->slots, 100);
    close_pipe(&pipe);
}

/* Values of one word have a path of their own. */
TASK_TEST(fifo, a_receiver_that_waits_alone_keeps_its_turn_whatever_comes_next,
          (WEFT_SENDER(uint64_t) sender; WEFT_RECEIVER(uint64_t) receiver;
           WEFT_HANDLE(int) tasks[2]; uint64_t values[2], round;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_channel_create(&self->sender, &self->receiver, 1), 0);
    for (self->round = 1; self->round <= 3; self->round++) {
        START(weft_channel_recv(self->receiver, &self->values[0]), &self->tasks[0]);
        CHECK_AWAIT(weft_channel_send(self->sender, self->round << 40), 0);
        CHECK_JOIN(&self->tasks[0], 0);
        CHECK_EQ(self->values[0], self->round << 40);
    }
    for (int i = 0; i < 2; i++)
        START(weft_channel_recv(self->receiver, &self->values[i]), &self->tasks[i]);
    CHECK_AWAIT(weft_channel_send(self->sender, 1), 0);
    CHECK_AWAIT(weft_channel_send(self->sender, 2), 0);
    CHECK_JOIN(&self->tasks[0], 0);
    CHECK_JOIN(&self->tasks[1], 0);
    CHECK(self->values[0] == 1 && self->values[1] == 2);

    START(weft_channel_recv(self->receiver, &self->values[0]), &self->tasks[0]);
    weft_cancel(self->tasks[0]);
    CHECK_JOIN(&self->tasks[0], -ECANCELED);
    START(weft_channel_recv(self->receiver, &self->values[0]), &self->tasks[0]);
    weft_channel_release(&self->sender);
    CHECK_JOIN(&self->tasks[0], -EPIPE);
    weft_channel_release(&self->receiver);
    WEFT_RETURN();
}
