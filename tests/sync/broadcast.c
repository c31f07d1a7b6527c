/* Broadcast and watch channels. */
#include "sync/support.h"

TASK_TEST(broadcast, every_subscriber_gets_what_is_sent_after_it_joins,
          (struct pipe pipe; WEFT_RECEIVER(int) late; WEFT_HANDLE(int) tasks[2]; int values[2];))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_broadcast_create(&self->pipe.sender, NULL, 4), 0);
    CHECK_AWAIT(weft_channel_send(self->pipe.sender, 1), 0);
    CHECK_EQ(weft_channel_subscribe(self->pipe.sender, &self->pipe.receiver), 0);
    CHECK_EQ(weft_channel_subscribe(self->pipe.receiver, &self->late), 0);
    START(weft_channel_recv(self->pipe.receiver, &self->values[0]), &self->tasks[0]);
    START(weft_channel_recv(self->late, &self->values[1]), &self->tasks[1]);
    CHECK_AWAIT(weft_channel_send(self->pipe.sender, 2), 0);
    weft_cancel(self->tasks[1]);
    CHECK_JOIN(&self->tasks[0], 0);
    CHECK_EQ(self->values[0], 2);
    CHECK_JOIN(&self->tasks[1], -ECANCELED);
    close_pipe(&self->pipe);
    CHECK_EQ(try_take(self->late), 2);
    CHECK_EQ(try_take(self->late), -EPIPE);
    weft_channel_release(&self->late);
    WEFT_RETURN();
}

Test(broadcast, a_slow_subscriber_is_told_once_what_it_missed)
{
    struct pipe pipe;
    int values[8];

    cr_assert_eq(weft_broadcast_create(&pipe.sender, &pipe.receiver, 3), 0);
    for (int i = 1; i <= 5; i++)
        cr_assert_eq(weft_channel_try_send(pipe.sender, i), 0);
    cr_assert_eq(weft_channel_length(pipe.receiver), 3);
    cr_assert_eq(try_take(pipe.receiver), -EOVERFLOW);
    cr_assert_eq(weft_broadcast_missed(pipe.receiver), 2);
    cr_assert_eq(weft_channel_try_recv_many(pipe.receiver, values, 8), 3);
    cr_assert(values[0] == 3 && values[1] == 4 && values[2] == 5);
    cr_assert_eq(weft_channel_length(pipe.receiver), 0);
    weft_channel_close(pipe.sender);
    cr_assert_eq(weft_channel_try_send(pipe.sender, 6), -EPIPE);
    close_pipe(&pipe);
}

/* Values up to some size are read without the lock. */
#define CHECK_SIZE(size)                                                   \
    do {                                                                   \
        struct {                                                           \
            char bytes[size];                                              \
        } sent, received;                                                  \
        WEFT_SENDER(__typeof__(sent)) sender;                              \
        WEFT_RECEIVER(__typeof__(sent)) receiver;                          \
        cr_assert_eq(weft_broadcast_create(&sender, &receiver, 2), 0);     \
        for (int round = 1; round <= 3; round++) {                         \
            memset(&sent, round, sizeof sent);                             \
            cr_assert_eq(weft_channel_try_send(sender, sent), 0);          \
            cr_assert_eq(weft_channel_try_recv(receiver, &received), 0);   \
            cr_assert_eq(memcmp(&sent, &received, sizeof sent), 0);        \
            cr_assert_eq(weft_channel_try_recv(receiver, &sent), -EAGAIN); \
        }                                                                  \
        weft_channel_release(&sender);                                     \
        weft_channel_release(&receiver);                                   \
    } while (0)

Test(broadcast, values_of_any_size_arrive_whole_and_once)
{
    CHECK_SIZE(1);
    CHECK_SIZE(13);
    CHECK_SIZE(56);
    CHECK_SIZE(57);
}

TASK_TEST(broadcast, tasks_that_share_a_subscriber_are_served_in_order,
          (struct pipe pipe; WEFT_HANDLE(int) tasks[4]; int values[4], next;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_broadcast_create(&self->pipe.sender, &self->pipe.receiver, 4), 0);
    for (int i = 0; i < 3; i++)
        START(weft_channel_recv(self->pipe.receiver, &self->values[i]), &self->tasks[i]);
    weft_cancel(self->tasks[0]);
    CHECK_JOIN(&self->tasks[0], -ECANCELED);
    START(weft_channel_recv(self->pipe.receiver, &self->values[3]), &self->tasks[3]);
    for (self->next = 1; self->next < 4; self->next++) {
        CHECK_AWAIT(weft_channel_send(self->pipe.sender, self->next), 0);
        /* A send wakes them all, and only those that wait again before the next have a place. */
        WEFT_AWAIT(weft_yield());
        CHECK_JOIN(&self->tasks[self->next], 0);
        CHECK_EQ(self->values[self->next], self->next);
    }
    close_pipe(&self->pipe);
    WEFT_RETURN();
}

static void count_up(void *value)
{
    ++**(int **)value;
}

static void count_down(void *value)
{
    --**(int **)value;
}

Test(broadcast, each_copy_is_retained_and_each_original_dropped)
{
    WEFT_SENDER(int *) sender;
    WEFT_RECEIVER(int *) receiver;
    int first = 1, second = 1, *copy;

    cr_assert_eq(
        weft_watch_create(&sender, &receiver, &first, .retain = count_up, .drop = count_down), 0);
    cr_assert_eq(weft_channel_try_recv(receiver, &copy), 0);
    cr_assert_eq(weft_watch_latest(sender, &copy), 0);
    cr_assert_eq(first, 3);
    cr_assert_eq(weft_channel_try_send(sender, &second), 0);
    cr_assert_eq(first, 2);
    weft_channel_release(&sender);
    cr_assert_eq(second, 1);
    weft_channel_release(&receiver);
    cr_assert_eq(second, 0);
}

Test(watch, gives_the_current_value_once_and_then_only_the_latest)
{
    struct pipe pipe;
    int value;

    cr_assert_eq(weft_watch_create(&pipe.sender, &pipe.receiver, 1), 0);
    cr_assert_eq(try_take(pipe.receiver), 1);
    cr_assert_eq(weft_channel_recv_wait(pipe.receiver, &value, WEFT_US(1)), -ETIMEDOUT);
    for (int i = 2; i <= 4; i++)
        cr_assert_eq(weft_channel_try_send(pipe.sender, i), 0);
    weft_channel_release(&pipe.sender);
    cr_assert_eq(try_take(pipe.receiver), 4);
    cr_assert_eq(try_take(pipe.receiver), -EPIPE);
    cr_assert_eq(weft_watch_latest(pipe.receiver, &value), 0);
    cr_assert_eq(value, 4);
    close_pipe(&pipe);
}

static bool waits_for_a_close;

/* Each subscriber's wait ends in another way, and only the last one's is still going on. */
WEFT_ASYNC(void, release_subscribers, ((bool, all)),
           (WEFT_SENDER(int) sender; WEFT_RECEIVER(int) feeds[3]; WEFT_HANDLE(int) tasks[3];
            int values[3];))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_broadcast_create(&self->sender, NULL, 4), 0);
    for (int i = 0; i < 3; i++) {
        CHECK_EQ(weft_channel_subscribe(self->sender, &self->feeds[i]), 0);
        if (i > 0 && waits_for_a_close)
            START(weft_channel_closed(self->feeds[i]), &self->tasks[i]);
        else
            START(weft_channel_recv(self->feeds[i], &self->values[i]), &self->tasks[i]);
        if (i == 0)
            CHECK_EQ(weft_channel_try_send(self->sender, 1), 0);
    }
    weft_cancel(self->tasks[1]);
    CHECK_JOIN(&self->tasks[0], 0);
    CHECK_JOIN(&self->tasks[1], -ECANCELED);
    for (int i = 0; i < 2 + self->all; i++)
        weft_channel_release(&self->feeds[i]);
    weft_channel_release(&self->sender);
    CHECK_JOIN(&self->tasks[2], waits_for_a_close ? 0 : -EPIPE);
    weft_channel_release(&self->feeds[2]);
    WEFT_RETURN();
}

static void release_a_waiting_subscriber(void)
{
    weft_block_on(START_THREADLESS(), release_subscribers(true), NULL);
}

Test(broadcast, only_a_subscriber_that_is_still_waited_on_may_not_be_released)
{
    for (int way = 0; way < 2; way++) {
        waits_for_a_close = way;
        RUN(release_subscribers(false), .on_caller_thread = true);
        check_misuse(release_a_waiting_subscriber, "weft_channel_release");
    }
}
