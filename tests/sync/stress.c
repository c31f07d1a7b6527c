/* Many workers and a plain thread at once, with time-outs cutting in everywhere. */
#include "sync/support.h"

enum {
    TASKS = 4,
    TURNS = 4000,
    VALUES = (TASKS + 1) * TURNS
};

static struct pipe pipes[2];
static atomic_char received[VALUES];

/* Awaits a select of two channel operations, under a time-out that is often too short. */
#define HASTY_SELECT(mask, turn, first, second)                                           \
    do {                                                                                  \
        WEFT_AWAIT(mask, weft_timeout(WEFT_US((turn) % 20), weft_select(first, second))); \
        CHECK((mask) == 1 || (mask) == 2 || (mask) == -ETIMEDOUT);                        \
    } while (0)

WEFT_ASYNC(void, produce, ((int, next), (int, end)), (int mask;))
{
    WEFT_BEGIN;
    while (self->next < self->end) {
        HASTY_SELECT(self->mask, self->next,
                     WEFT_BRANCH(NULL, weft_channel_send(pipes[0].sender, self->next)),
                     WEFT_BRANCH(NULL, weft_channel_send(pipes[1].sender, self->next)));
        self->next += self->mask > 0;
    }
    WEFT_RETURN();
}

WEFT_ASYNC(void, consume, (), (int mask, turn, value, statuses[2];))
{
    WEFT_BEGIN;
    for (self->turn = 0;; self->turn++) {
        HASTY_SELECT(
            self->mask, self->turn,
            WEFT_BRANCH(&self->statuses[0], weft_channel_recv(pipes[0].receiver, &self->value)),
            WEFT_BRANCH(&self->statuses[1], weft_channel_recv(pipes[1].receiver, &self->value)));
        if (self->mask > 0 && self->statuses[self->mask - 1] == -EPIPE)
            WEFT_RETURN();
        if (self->mask > 0)
            received[self->value]++;
    }
}

static void pass_every_value_once(size_t first_capacity, size_t second_capacity)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 3);
    WEFT_HANDLE(void) producers[TASKS], consumers[TASKS];

    pipes[0] = open_pipe(first_capacity);
    pipes[1] = open_pipe(second_capacity);
    for (int i = 0; i < TASKS; i++) {
        CHECK_EQ(weft_spawn_to(runtime, i % 3, produce(i * TURNS, (i + 1) * TURNS), &producers[i]),
                 0);
        CHECK_EQ(weft_runtime_spawn(runtime, consume(), &consumers[i]), 0);
    }
    for (int next = TASKS * TURNS; next < VALUES;)
        next += weft_channel_send_wait(pipes[next % 2].sender, next, WEFT_US(next % 20)) == 0;
    for (int i = 0; i < TASKS; i++)
        CHECK_EQ(weft_join_wait(&producers[i], NULL, PATIENCE), 0);
    SPIN_UNTIL(weft_channel_length(pipes[0].sender) + weft_channel_length(pipes[1].sender) == 0);
    weft_channel_close(pipes[0].sender);
    for (int i = 0; i < TASKS; i++)
        CHECK_EQ(weft_join_wait(&consumers[i], NULL, PATIENCE), 0);
    for (int i = 0; i < VALUES; i++)
        CHECK_EQ(received[i], 1);
    close_pipe(&pipes[0]);
    close_pipe(&pipes[1]);
    stop_runtime(runtime);
}

Test(stress, selects_on_both_sides_of_a_rendezvous_pass_every_value_once)
{
    pass_every_value_once(0, 0);
}

Test(stress, selects_on_buffered_channels_pass_every_value_once)
{
    pass_every_value_once(1, 3);
}

static weft_mutex mutex;
static weft_rwlock rwlock;
static int under_mutex, under_rwlock;

WEFT_ASYNC(void, contend, (), (int turn, status, seen;))
{
    WEFT_BEGIN;
    for (self->turn = 0; self->turn < TURNS; self->turn++) {
        do
            WEFT_AWAIT(self->status,
                       weft_timeout(WEFT_US(self->turn % 50), weft_mutex_lock(&mutex)));
        while (self->status < 0);
        self->seen = under_mutex;
        if (self->turn % 8 == 0)
            WEFT_AWAIT(weft_yield());
        under_mutex = self->seen + 1;
        weft_mutex_unlock(&mutex);

        WEFT_AWAIT(self->status, weft_timeout(WEFT_US(5), weft_rwlock_read(&rwlock)));
        if (self->status == 0) {
            self->seen = under_rwlock;
            WEFT_AWAIT(weft_yield());
            CHECK_EQ(under_rwlock, self->seen);
            weft_rwlock_read_unlock(&rwlock);
        }
        CHECK_AWAIT(weft_rwlock_write(&rwlock), 0);
        under_rwlock++;
        weft_rwlock_write_unlock(&rwlock);
    }
    WEFT_RETURN();
}

Test(stress, locks_exclude_tasks_and_threads)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 3);

    for (int i = 0; i < TASKS; i++)
        CHECK_EQ(weft_spawn_to(runtime, i % 3, contend(), NULL), 0);
    for (int turn = 0; turn < TURNS;) {
        if (weft_mutex_lock_wait(&mutex, WEFT_US(turn % 50)) == 0) {
            under_mutex++, turn++;
            weft_mutex_unlock(&mutex);
        }
    }
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, PATIENCE), 0);
    cr_assert_eq(under_mutex, VALUES);
    cr_assert_eq(under_rwlock, TASKS * TURNS);
    stop_runtime(runtime);
}
