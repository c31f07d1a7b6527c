/* A channel's life: creation, references, closing and what is left in it. */
#include "sync/support.h"

#include <string.h>

Test(channel, closes_when_its_last_sender_goes_and_is_drained_first)
{
    struct pipe pipe = open_pipe(4);
    WEFT_SENDER(int) second = weft_channel_retain(pipe.sender);

    cr_assert_eq(weft_channel_try_send(pipe.sender, 1), 0);
    weft_channel_release(&pipe.sender);
    cr_assert_null(pipe.sender);
    cr_assert_not(weft_channel_is_closed(pipe.receiver));
    cr_assert_eq(weft_channel_try_send(second, 2), 0);
    weft_channel_release(&second);
    cr_assert(weft_channel_is_closed(pipe.receiver));
    cr_assert_eq(weft_channel_length(pipe.receiver), 2);
    cr_assert_eq(try_take(pipe.receiver), 1);
    cr_assert_eq(try_take(pipe.receiver), 2);
    cr_assert_eq(try_take(pipe.receiver), -EPIPE);
    close_pipe(&pipe);
    cr_assert_eq(dropped_sum, 0);
}

Test(channel, drops_what_is_left_when_its_receiver_goes_but_not_a_refused_value)
{
    const size_t capacities[] = {2, WEFT_UNBOUNDED};

    for (int i = 0; i < 2; i++) {
        struct pipe pipe = open_pipe(capacities[i]);

        dropped_sum = 0;
        cr_assert_eq(weft_channel_try_send(pipe.sender, 1), 0);
        cr_assert_eq(weft_channel_try_send(pipe.sender, 2), 0);
        weft_channel_release(&pipe.receiver);
        cr_assert_eq(dropped_sum, 3);
        cr_assert_eq(weft_channel_try_send(pipe.sender, 4), -EPIPE);
        close_pipe(&pipe);
        cr_assert_eq(dropped_sum, 3);
    }
}

static void release_sender(void *value)
{
    weft_channel_release((WEFT_SENDER(int) *)value);
}

Test(channel, a_request_that_is_never_read_fails_its_reply)
{
    WEFT_SENDER(WEFT_SENDER(int)) requests;
    WEFT_RECEIVER(WEFT_SENDER(int)) inbox;
    struct pipe reply;

    cr_assert_eq(weft_channel_create(&requests, &inbox, 1, .drop = release_sender), 0);
    cr_assert_eq(weft_oneshot_create(&reply.sender, &reply.receiver), 0);
    cr_assert_eq(weft_channel_try_send(requests, reply.sender), 0);
    weft_channel_release(&inbox);
    cr_assert_eq(try_take(reply.receiver), -EPIPE);
    weft_channel_release(&reply.receiver);
    weft_channel_release(&requests);
}

Test(channel, refuses_bad_arguments)
{
    struct pipe pipe = open_pipe(1), none;
    int value;

    cr_assert_eq(weft_channel_create(&none.sender, NULL, 1), -EINVAL);
    cr_assert_eq(weft_channel_create(&none.sender, &none.receiver, 1, .retain = drop_int), -EINVAL);
    cr_assert_eq(weft_broadcast_create(&none.sender, &none.receiver, 0), -EINVAL);
    cr_assert_eq(weft_broadcast_create(&none.sender, &none.receiver, WEFT_UNBOUNDED), -EINVAL);
    cr_assert_eq(weft_channel_create(&none.sender, &none.receiver, SIZE_MAX / 2), -ENOMEM);
    cr_assert(!none.sender && !none.receiver);
    cr_assert_eq(weft_channel_try_send(none.sender, 1), -EINVAL);
    cr_assert_eq(try_take(none.receiver), -EINVAL);
    cr_assert(weft_channel_is_closed(none.sender));
    weft_channel_close(none.sender);
    cr_assert_eq(weft_channel_try_recv(pipe.receiver, NULL), -EINVAL);
    cr_assert_eq(weft_channel_try_recv_many(pipe.receiver, &value, 0), -EINVAL);
    cr_assert_eq(weft_channel_subscribe(pipe.sender, &none.receiver), -EINVAL);
    cr_assert_eq(weft_watch_latest(pipe.sender, &value), -EINVAL);
    close_pipe(&pipe);
}

struct wide {
    _Alignas(128) char text[200];
};

static void check_alignment(void *value)
{
    CHECK_EQ((uintptr_t)value % _Alignof(struct wide), 0);
    dropped_sum++;
}

TASK_TEST(channel, carries_large_aligned_values,
          (WEFT_SENDER(struct wide) sender; WEFT_RECEIVER(struct wide) receiver; struct wide got;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_channel_create(&self->sender, &self->receiver, 2, .drop = check_alignment), 0);
    CHECK_AWAIT(weft_channel_send(self->sender, (struct wide){"first"}), 0);
    CHECK_AWAIT(weft_channel_send(self->sender, (struct wide){"second"}), 0);
    CHECK_AWAIT(weft_channel_recv(self->receiver, &self->got), 0);
    CHECK(strcmp(self->got.text, "first") == 0);
    weft_channel_release(&self->sender);
    weft_channel_release(&self->receiver);
    CHECK_EQ(dropped_sum, 1);
    WEFT_RETURN();
}

TASK_TEST(channel, closing_wakes_every_kind_of_waiter,
          (struct pipe full, empty; WEFT_HANDLE(int) sender, receiver, close_waiter; int value;))
{
    WEFT_BEGIN;
    self->full = open_pipe(0);
    self->empty = open_pipe(1);
    START(weft_channel_send(self->full.sender, 1), &self->sender);
    START(weft_channel_closed(self->full.sender), &self->close_waiter);
    START(weft_channel_recv(self->empty.receiver, &self->value), &self->receiver);
    CHECK_AWAIT(weft_timeout(0, weft_channel_closed(self->full.sender)), -ETIMEDOUT);
    weft_channel_release(&self->full.receiver);
    weft_channel_close(self->empty.receiver);
    CHECK_JOIN(&self->sender, -EPIPE);
    CHECK_JOIN(&self->close_waiter, 0);
    CHECK_JOIN(&self->receiver, -EPIPE);
    close_pipe(&self->full);
    close_pipe(&self->empty);
    CHECK_EQ(dropped_sum, 0);
    WEFT_RETURN();
}

WEFT_ASYNC(void, make_oneshot, ((struct pipe *, pipe)), ())
{
    WEFT_BEGIN;
    CHECK_EQ(weft_oneshot_create(&self->pipe->sender, &self->pipe->receiver), 0);
    WEFT_RETURN();
}

Test(channel, a_oneshot_takes_one_value_and_outlives_its_runtime)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    struct pipe pipe;

    cr_assert_eq(weft_block_on(runtime, make_oneshot(&pipe), NULL), 0);
    weft_runtime_destroy(runtime);
    cr_assert_eq(weft_channel_try_send(pipe.sender, 7), 0);
    cr_assert_eq(weft_channel_try_send(pipe.sender, 8), -EPIPE);
    cr_assert_eq(try_take(pipe.receiver), 7);
    cr_assert_eq(try_take(pipe.receiver), -EPIPE);
    close_pipe(&pipe);
    cr_assert_eq(test_memory.bytes, 0);
}

WEFT_ASYNC(void, release_under_a_waiter, (),
           (struct pipe pipe; WEFT_HANDLE(int) waiter; int value;))
{
    WEFT_BEGIN;
    self->pipe = open_pipe(1);
    START(weft_channel_recv(self->pipe.receiver, &self->value), &self->waiter);
    weft_channel_release(&self->pipe.receiver);
    WEFT_RETURN();
}

static void release_too_early(void)
{
    weft_block_on(START_THREADLESS(), release_under_a_waiter(), NULL);
}

Test(channel, releasing_an_end_that_is_waited_on_is_reported)
{
    check_misuse(release_too_early, "weft_channel_release");
}

TASK_TEST(channel, a_shielded_branch_gets_what_its_own_select_sends, (struct pipe pipe; int value;))
{
    WEFT_BEGIN;
    self->pipe = open_pipe(4);
    CHECK_AWAIT(weft_select_biased(WEFT_BRANCH(NULL, weft_shield(weft_channel_recv(
                                                         self->pipe.receiver, &self->value))),
                                   WEFT_BRANCH(NULL, weft_channel_send(self->pipe.sender, 7))),
                3);
    CHECK_EQ(self->value, 7);
    close_pipe(&self->pipe);
    WEFT_RETURN();
}

TASK_TEST(channel, shielded_losers_of_two_selects_still_meet,
          (struct pipe pipe; WEFT_HANDLE(int) sender; int value;))
{
    WEFT_BEGIN;
    self->pipe = open_pipe(0);
    START(
        weft_select_biased(WEFT_BRANCH(NULL, give(0)),
                           WEFT_BRANCH(NULL, weft_shield(weft_channel_send(self->pipe.sender, 7)))),
        &self->sender);
    CHECK_AWAIT(weft_select_biased(WEFT_BRANCH(NULL, give(0)),
                                   WEFT_BRANCH(NULL, weft_shield(weft_channel_recv(
                                                         self->pipe.receiver, &self->value)))),
                3);
    CHECK_EQ(self->value, 7);
    CHECK_JOIN(&self->sender, 3);
    close_pipe(&self->pipe);
    WEFT_RETURN();
}
