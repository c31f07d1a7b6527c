/* Edge-triggered events: none may be forgotten, and each must reach as many waiters as it serves.
 *
 * The owner polls for events only between its attempts, so in these models it is the monitor that
 * takes an event during an attempt. */
#include "io/jobs.h"

#include <criterion/criterion.h>

static struct target target;
static struct job job, other;

static void event_against_an_attempt_that_finds_nothing(void)
{
    model_workers_create(MODEL_EITHER, 1);
    target = open_socket_at(0, WEFT__INPUT, SEEMS_READY);
    START(&job, 0, target, RECEIVE);
    model_workers_start();
    kernel_deliver(target.file, 1);
    model_worker_rescue(0);
    model_workers_settle();
    MODEL_ASSERT(job.result == 1);
    model_workers_destroy();
}

static void event_against_a_short_read(void)
{
    model_workers_create(MODEL_EPOLL, 1);
    target = open_socket_at(0, WEFT__INPUT, SEEMS_READY);
    target.file->unread = 1;
    START(&job, 0, target, RECEIVE, .size = 2, .repeats = 1);
    model_workers_start();
    kernel_deliver(target.file, 2);
    model_worker_rescue(0);
    model_workers_settle();
    MODEL_ASSERT(job.has_ended && job.total == 3);
    model_workers_destroy();
}

/* One event may stand for both the data and the hang-up. A short read then does not prove that
 * nothing is left. */
static void hang_up_behind_a_short_read(void)
{
    model_workers_create(MODEL_EITHER, 1);
    target = open_socket();
    START(&job, 0, target, RECEIVE, .size = 2, .repeats = 1);
    model_workers_start();
    kernel_deliver(target.file, 1);
    kernel_hang_up(target.file);
    model_workers_settle();
    MODEL_ASSERT(job.has_ended && job.total == 1 && job.result == 0);
    model_workers_destroy();
}

static void room_against_a_send_that_finds_none(void)
{
    model_workers_create(MODEL_EPOLL, 1);
    target = open_socket_at(0, WEFT__OUTPUT, SEEMS_READY);
    target.file->room = 1;
    START(&job, 0, target, SEND_ALL, .size = 2);
    model_workers_start();
    kernel_make_room(target.file, 1);
    model_worker_rescue(0);
    model_workers_settle();
    MODEL_ASSERT(job.result == 2 && target.file->sent == 2 && target.file->runs == 1);
    model_workers_destroy();
}

static void one_event_serves_two_acceptors(void)
{
    model_workers_create(MODEL_EPOLL, 2);
    target = open_socket();
    START(&job, 0, target, ACCEPT);
    model_worker_run(0);
    START(&other, 1, target, ACCEPT);
    kernel_deliver(target.file, 2);
    model_workers_start_and_settle();
    MODEL_ASSERT(job.total == 1 && other.total == 1);
    model_workers_destroy();
}

static const struct model models[] = {
    IO_MODEL(event_against_an_attempt_that_finds_nothing),
    IO_MODEL(event_against_a_short_read),
    IO_MODEL(hang_up_behind_a_short_read),
    IO_MODEL(room_against_a_send_that_finds_none),
    IO_MODEL(one_event_serves_two_acceptors),
    {0},
};

Test(events, none_is_lost)
{
    cr_assert(model_verify(&(struct model_mutation){.models = models}));
}
