/* Channels, through their public calls: hand-over, cancellation, select, closing and freeing. */
#include "stand_in/scheduler.h"

#include <criterion/criterion.h>

static struct shared {
    WEFT_SENDER(int) senders[2];
    WEFT_RECEIVER(int) receivers[2];
    WEFT_HANDLE(int) task;
    int values[2], statuses[2], dropped;
} shared;

static void drop(void *value)
{
    weft__note_read(value);
    shared.dropped += *(int *)value;
}

static void open_channels(int count, size_t capacity)
{
    model_scheduler_reset();
    shared = (struct shared){0};
    for (int i = 0; i < count; i++)
        MODEL_ASSERT(weft_channel_create(&shared.senders[i], &shared.receivers[i], capacity,
                                         .drop = drop) == 0);
}

static void release_channels(void)
{
    model_join_all();
    for (int i = 0; i < 2; i++) {
        weft_channel_release(&shared.senders[i]);
        weft_channel_release(&shared.receivers[i]);
    }
}

static int join(void)
{
    int result;

    MODEL_ASSERT(weft_join_wait(&shared.task, &result, WEFT_FOREVER) == 0);
    return result;
}

WEFT_ASYNC(void, send_two, (), (int status;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(self->status, weft_channel_send(shared.senders[0], 1));
    MODEL_ASSERT(self->status == 0);
    WEFT_AWAIT(self->status, weft_channel_send(shared.senders[0], 2));
    MODEL_ASSERT(self->status == 0);
    weft_channel_release(&shared.senders[0]);
    WEFT_RETURN();
}

static void values_arrive_in_order_before_the_close(void)
{
    const size_t capacities[] = {0, 1, WEFT_UNBOUNDED};
    int value, expected = 1;

    open_channels(1, capacities[model_choose(3)]);
    MODEL_START(send_two(), NULL);
    while (weft_channel_recv_wait(shared.receivers[0], &value, WEFT_FOREVER) == 0) {
        weft__note_read(&value);
        MODEL_ASSERT(value == expected++);
    }
    MODEL_ASSERT(expected == 3);
    weft_channel_release(&shared.receivers[0]);
    release_channels();
}

static void send_one(void *status)
{
    ptrdiff_t which = (int *)status - shared.statuses;

    *(int *)status = weft_channel_try_send(shared.senders[which], 1);
}

static void cancelled_receive_has_the_value_or_leaves_it(void)
{
    open_channels(1, 1);
    MODEL_START(weft_channel_recv(shared.receivers[0], &shared.values[0]), &shared.task);
    model_spawn(send_one, &shared.statuses[0]);
    weft_cancel(shared.task);

    int status = join();
    weft__note_read(&shared.values[0]);
    release_channels();
    MODEL_ASSERT(shared.values[0] == (status == 0));
    MODEL_ASSERT(shared.values[0] + shared.dropped == 1);
}

static void receive_one(void *status)
{
    *(int *)status = weft_channel_try_recv(shared.receivers[0], &shared.values[0]);
}

static void timed_out_send_is_taken_or_has_no_effect(void)
{
    open_channels(1, 0);
    model_spawn(receive_one, &shared.statuses[0]);

    int value = 1, status = weft__channel_send_wait(WEFT__END(shared.senders[0]), &value, 1);
    weft__note_write(&value);
    release_channels();
    MODEL_ASSERT((status == 0) == (shared.statuses[0] == 0));
    MODEL_ASSERT(shared.values[0] == (status == 0));
}

WEFT_ASYNC(int, receive_two, (), ())
{
    WEFT_BEGIN;
    WEFT_TRY(weft_channel_recv(shared.receivers[0], &shared.values[0]));
    weft__note_read(&shared.values[0]);
    WEFT_TRY(weft_channel_recv(shared.receivers[0], &shared.values[1]));
    weft__note_read(&shared.values[1]);
    WEFT_RETURN(0);
}

/* A receiver's first wait enables the hand-off word, and its later ones need no lock. */
static void handoff_receiver_gets_each_value_in_order(void)
{
    open_channels(1, model_choose(2));
    MODEL_START(receive_two(), &shared.task);
    MODEL_START(send_two(), NULL);
    MODEL_ASSERT(join() == 0 && shared.values[0] == 1 && shared.values[1] == 2);
    release_channels();
}

/* Starts a receiver on a channel whose hand-off word an earlier transfer has left enabled. */
static void start_handoff_receiver(void)
{
    WEFT_HANDLE(int) first;
    int status;

    open_channels(1, 1);
    model_set_exploring(false);
    MODEL_START(weft_channel_recv(shared.receivers[0], &shared.values[1]), &first);
    model_settle();
    MODEL_START(weft_channel_send(shared.senders[0], 1), NULL);
    MODEL_ASSERT(weft_join_wait(&first, &status, WEFT_FOREVER) == 0 && status == 0);
    model_join_all();
    model_set_exploring(true);
    MODEL_START(weft_channel_recv(shared.receivers[0], &shared.values[0]), &shared.task);
}

static void handoff_completes_or_moves_to_the_queue(void)
{
    WEFT_HANDLE(int) sender;
    bool closes = model_choose(2);
    int sent;

    start_handoff_receiver();
    MODEL_START(weft_channel_send(shared.senders[0], 1), &sender);
    if (closes)
        weft_channel_close(shared.senders[0]);
    else
        weft_cancel(shared.task);

    int status = join();
    weft__note_read(&shared.values[0]);
    MODEL_ASSERT(weft_join_wait(&sender, &sent, WEFT_FOREVER) == 0);
    release_channels();
    MODEL_ASSERT(status == 0 || status == (closes ? -EPIPE : -ECANCELED));
    MODEL_ASSERT(shared.values[0] == (status == 0));
    MODEL_ASSERT(shared.values[0] + shared.dropped == (sent == 0));
}

static void handoff_receiver_gets_one_of_two_values(void)
{
    start_handoff_receiver();
    MODEL_START(weft_channel_send(shared.senders[0], 2), NULL);
    MODEL_ASSERT(weft_channel_send_wait(shared.senders[0], 1, WEFT_FOREVER) == 0);
    MODEL_ASSERT(join() == 0);
    release_channels();
    MODEL_ASSERT(shared.values[0] > 0 && shared.values[0] + shared.dropped == 3);
}

#define RECEIVE(which) \
    WEFT_BRANCH(NULL, weft_channel_recv(shared.receivers[which], &shared.values[which]))
#define SEND(which) WEFT_BRANCH(NULL, weft_channel_send(shared.senders[which], 1))

static void select_takes_one_of_two_values(void)
{
    open_channels(2, 1);
    MODEL_START(weft_select_biased(RECEIVE(0), RECEIVE(1)), &shared.task);
    model_spawn(send_one, &shared.statuses[0]);
    send_one(&shared.statuses[1]);

    int mask = join();
    release_channels();
    MODEL_ASSERT(mask == 1 || mask == 2);
    MODEL_ASSERT(mask == shared.values[0] + 2 * shared.values[1] && shared.dropped == 1);
}

static void two_selects_agree_on_one_rendezvous(void)
{
    open_channels(2, 0);
    MODEL_START(weft_select_biased(RECEIVE(0), RECEIVE(1)), &shared.task);
    MODEL_START(weft_select_biased(SEND(1), SEND(0)), NULL);

    int mask = join();
    release_channels();
    MODEL_ASSERT(mask == shared.values[0] + 2 * shared.values[1] && mask != 3);
}

static void receiver_may_free_what_a_sender_borrowed(void)
{
    open_channels(0, 0);
    MODEL_ASSERT(weft_oneshot_create(&shared.senders[0], &shared.receivers[0]) == 0);
    model_spawn(send_one, &shared.statuses[0]);
    MODEL_ASSERT(weft_channel_recv_wait(shared.receivers[0], shared.values, WEFT_FOREVER) == 0);
    weft_channel_release(&shared.senders[0]);
    weft_channel_release(&shared.receivers[0]);
    release_channels();
}

static void send_and_release(void *status)
{
    send_one(status);
    weft__note_read(WEFT__END(shared.senders[1]));
    weft_channel_release(&shared.senders[1]);
}

static void last_reference_frees_and_nothing_is_dropped_twice(void)
{
    open_channels(1, 1);
    shared.senders[1] = weft_channel_retain(shared.senders[0]);
    model_spawn(send_and_release, &shared.statuses[1]);
    weft_channel_release(&shared.receivers[0]);
    weft_channel_release(&shared.senders[0]);
    release_channels();
    MODEL_ASSERT(shared.dropped == (shared.statuses[1] == 0));
}

static void watcher_sees_the_last_value(void)
{
    int value = -1;

    open_channels(0, 0);
    MODEL_ASSERT(weft_watch_create(&shared.senders[0], &shared.receivers[0], 0) == 0);
    MODEL_START(send_two(), NULL);
    for (int last = value; weft_channel_recv_wait(shared.receivers[0], &value, WEFT_FOREVER) == 0;
         last = value)
        MODEL_ASSERT(value > last);
    MODEL_ASSERT(value == 2);
    weft_channel_release(&shared.receivers[0]);
    release_channels();
}

static void slow_subscriber_counts_what_it_missed(void)
{
    int value, status, last = 0;
    uint64_t received = 0;

    open_channels(0, 0);
    MODEL_ASSERT(weft_broadcast_create(&shared.senders[0], &shared.receivers[0], 1) == 0);
    MODEL_START(send_two(), NULL);
    while ((status = weft_channel_recv_wait(shared.receivers[0], &value, WEFT_FOREVER)) != -EPIPE) {
        MODEL_ASSERT(status == 0 ? value == last + 1 : status == -EOVERFLOW);
        received += status == 0;
        last++;
    }
    MODEL_ASSERT(last == 2 && received + weft_broadcast_missed(shared.receivers[0]) == 2);
    weft_channel_release(&shared.receivers[0]);
    release_channels();
}

struct pair {
    uint64_t first, second;
};

static WEFT_SENDER(struct pair) pair_sender;
static WEFT_RECEIVER(struct pair) pair_receiver;
static int published[3], copies[3];

static void take_pair(__attribute__((unused)) void *argument)
{
    struct pair pair;

    if (weft_channel_try_recv(pair_receiver, &pair) == 0) {
        MODEL_ASSERT(pair.first == pair.second);
        weft__note_read(&published[pair.first]);
        copies[pair.first]++;
    }
}

/* Two threads share a subscriber, and read the newest value while it is being replaced. */
static void latest_value_is_whole_and_goes_to_one_taker(void)
{
    open_channels(0, 0);
    memset(copies, 0, sizeof copies);
    MODEL_ASSERT(weft_broadcast_create(&pair_sender, &pair_receiver, 1) == 0);
    MODEL_ASSERT(weft_channel_try_send(pair_sender, (struct pair){1, 1}) == 0);
    model_spawn(take_pair, NULL);
    model_spawn(take_pair, NULL);
    weft__note_write(&published[2]);
    MODEL_ASSERT(weft_channel_try_send(pair_sender, (struct pair){2, 2}) == 0);
    model_join_all();
    take_pair(NULL);
    MODEL_ASSERT(copies[1] + weft_broadcast_missed(pair_receiver) == 1 && copies[2] == 1);
    weft_channel_release(&pair_sender);
    weft_channel_release(&pair_receiver);
}

static const struct model models[] = {
    MODEL(receiver_may_free_what_a_sender_borrowed, .preemptions = 3),
    MODEL(last_reference_frees_and_nothing_is_dropped_twice, .preemptions = 3),
    MODEL(timed_out_send_is_taken_or_has_no_effect, .preemptions = 3),
    MODEL(values_arrive_in_order_before_the_close, .weak_steps = 1),
    MODEL(watcher_sees_the_last_value, .weak_steps = 1),
    MODEL(slow_subscriber_counts_what_it_missed, .weak_steps = 1),
    MODEL(latest_value_is_whole_and_goes_to_one_taker, .preemptions = 1),
    MODEL(cancelled_receive_has_the_value_or_leaves_it, .weak_steps = 1),
    MODEL(handoff_receiver_gets_each_value_in_order, .preemptions = 1, .weak_steps = 1),
    MODEL(handoff_completes_or_moves_to_the_queue, .preemptions = 1, .weak_steps = 1),
    MODEL(handoff_receiver_gets_one_of_two_values, .preemptions = 1, .weak_steps = 1),
    MODEL(select_takes_one_of_two_values, .weak_steps = MODEL_NONE),
    MODEL(two_selects_agree_on_one_rendezvous, .weak_steps = MODEL_NONE),
    {0},
};

Test(channel, no_value_is_lost_or_doubled)
{
    cr_assert(model_verify(
        &(struct model_mutation){"sync/channel.c sync/latest.h sync/fast_path.c", models, NULL}));
}
