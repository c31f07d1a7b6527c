/* Semaphores, notify and barriers, through their public calls: a waiter that gives up or is turned
 * away, against the thread that serves it. */
#include "stand_in/scheduler.h"

#include <criterion/criterion.h>

static struct shared {
    weft_semaphore semaphore;
    weft_notify notify;
    weft_barrier barrier;
    int statuses[2], data;
} shared;

static void start(void)
{
    model_scheduler_reset();
    shared = (struct shared){0};
}

static void acquire(void *status)
{
    *(int *)status = weft_semaphore_acquire_wait(&shared.semaphore, 1, WEFT_FOREVER);
    if (*(int *)status == 0)
        weft__note_read(&shared.data);
}

static void release(void *unused)
{
    (void)unused;
    weft__note_write(&shared.data);
    weft_semaphore_release(&shared.semaphore, 1);
}

static void closing_strands_no_waiter_and_loses_no_permit(void)
{
    start();
    model_spawn(acquire, &shared.statuses[0]);
    model_spawn(release, NULL);
    weft_semaphore_close(&shared.semaphore);
    model_join_all();
    MODEL_ASSERT(shared.statuses[0] == 0 || shared.statuses[0] == -EPIPE);
    MODEL_ASSERT(weft_semaphore_available(&shared.semaphore) == (shared.statuses[0] < 0));
    MODEL_ASSERT(weft_semaphore_try_acquire(&shared.semaphore, 1) == -EPIPE);
}

static void close_semaphore(void *unused)
{
    (void)unused;
    weft_semaphore_close(&shared.semaphore);
}

static void waiter_that_gives_up_does_not_reopen_the_semaphore(void)
{
    start();
    model_spawn(close_semaphore, NULL);

    int status = weft_semaphore_acquire_wait(&shared.semaphore, 1, 1);
    release(NULL);
    model_join_all();
    MODEL_ASSERT(status == -ETIMEDOUT || status == -EPIPE);
    MODEL_ASSERT(weft_semaphore_available(&shared.semaphore) == 1);
    MODEL_ASSERT(weft_semaphore_try_acquire(&shared.semaphore, 1) == -EPIPE);
}

static void notify_one(void *unused)
{
    (void)unused;
    weft__note_write(&shared.data);
    weft_notify_one(&shared.notify);
}

static void timed_out_listener_leaves_the_notification(void)
{
    start();
    model_spawn(notify_one, NULL);
    if (weft_notified_since_wait(&shared.notify, 0, 1) < 0)
        MODEL_ASSERT(weft_notified_since_wait(&shared.notify, 0, WEFT_FOREVER) == 0);
    weft__note_read(&shared.data);
    model_join_all();
    MODEL_ASSERT(weft_notified_since_wait(&shared.notify, 0, 1) == -ETIMEDOUT);
}

static void arrive(void *status)
{
    *(int *)status = weft_barrier_arrive_wait(&shared.barrier, WEFT_FOREVER);
}

static void timed_out_party_is_not_counted(void)
{
    start();
    MODEL_ASSERT(weft_barrier_init(&shared.barrier, 2) == 0);
    model_spawn(arrive, &shared.statuses[0]);
    if ((shared.statuses[1] = weft_barrier_arrive_wait(&shared.barrier, 1)) < 0)
        arrive(&shared.statuses[1]);
    model_join_all();
    MODEL_ASSERT(shared.statuses[0] + shared.statuses[1] == 1); /* one leader */
    MODEL_ASSERT(weft_barrier_arrive_wait(&shared.barrier, 1) == -ETIMEDOUT);
}

static const struct model models[] = {
    MODEL(waiter_that_gives_up_does_not_reopen_the_semaphore, .preemptions = 3),
    MODEL(timed_out_listener_leaves_the_notification, .preemptions = 3),
    MODEL(timed_out_party_is_not_counted, .preemptions = 3),
    MODEL(closing_strands_no_waiter_and_loses_no_permit, .weak_steps = 1),
    {0},
};

Test(events, each_waiter_is_served_once_or_has_no_effect)
{
    cr_assert(
        model_verify(&(struct model_mutation){"take_or_mark weft__permits_give", models, NULL}));
}
