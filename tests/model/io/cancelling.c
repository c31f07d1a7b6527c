/* Cancellations and deadlines, from a task that has moved, against the batch of its old worker. */
#include "io/jobs.h"

#include <criterion/criterion.h>

static struct target target;
static struct job job, other;

static int choose_error(void)
{
    return model_choose(2) ? -ETIMEDOUT : -ECANCELED;
}

static void cancel_on_the_other_worker(int error)
{
    model_worker_steal(1, job.task);
    cancel(&job, error);
    model_workers_start_and_settle();
}

/* A deadline cannot fail a receive whose byte has arrived, whichever thread has polled the
 * event. */
static void cancellation_against_an_event(void)
{
    int error = choose_error();

    model_workers_create(MODEL_EPOLL, 2);
    target = open_socket();
    START(&job, 0, target, RECEIVE, .is_cancellable = true);
    model_worker_run(0);
    kernel_deliver(target.file, 1);
    cancel_on_the_other_worker(error);
    MODEL_ASSERT(job.result == 1 || (job.result == error && error == -ECANCELED));
    MODEL_ASSERT(job.total + target.file->unread == 1);
    model_workers_destroy();
}

/* A cancellation only sets `cancel_error` on a running request. That must keep it from waiting
 * again. */
static void cancellation_against_a_batch_that_finds_nothing(void)
{
    int error = choose_error();

    model_workers_create(MODEL_RING, 2);
    target = open_socket_at(0, WEFT__INPUT, SEEMS_READY);
    START(&job, 0, target, RECEIVE, .is_cancellable = true);
    model_worker_poll_tasks(0);
    cancel_on_the_other_worker(error);
    MODEL_ASSERT(job.result == error);
    model_workers_destroy();
}

static void cancellation_against_half_a_send(void)
{
    model_workers_create(MODEL_EPOLL, 2);
    target = open_socket();
    START(&job, 0, target, SEND_ALL, .size = 2, .is_cancellable = true);
    model_worker_run(0);
    kernel_make_room(target.file, 1);
    cancel_on_the_other_worker(-ECANCELED);
    MODEL_ASSERT(job.result == -ECANCELED && job.total == target.file->sent);
    model_workers_destroy();
}

static void first_acceptor_is_cancelled(void)
{
    int error = choose_error();

    model_workers_create(MODEL_EPOLL, 2);
    target = open_socket();
    START(&job, 0, target, ACCEPT, .is_cancellable = true);
    START(&other, 0, target, ACCEPT);
    model_worker_run(0);
    kernel_deliver(target.file, 1);
    cancel_on_the_other_worker(error);
    MODEL_ASSERT(job.has_ended && job.total + other.total == 1);

    /* If the second acceptor is still waiting, the next connection must reach it. */
    kernel_deliver(target.file, job.total);
    model_workers_settle();
    MODEL_ASSERT(other.total == 1);
    model_workers_destroy();
}

static void deadline_against_close(void)
{
    model_workers_create(MODEL_EPOLL, 1);
    target = open_socket();
    START(&job, 0, target, RECEIVE, .is_cancellable = true);
    model_worker_run(0);
    cancel(&job, -ETIMEDOUT);
    model_workers_start();
    MODEL_ASSERT(weft_io_close(target.io) == 0);
    model_workers_settle();
    MODEL_ASSERT((job.result == -ETIMEDOUT || met_close(&job)) && target.file->is_closed);
    model_workers_destroy();
}

static const struct model models[] = {
    IO_MODEL(cancellation_against_an_event),
    IO_MODEL(cancellation_against_a_batch_that_finds_nothing),
    IO_MODEL(cancellation_against_half_a_send),
    IO_MODEL(first_acceptor_is_cancelled),
    IO_MODEL(deadline_against_close),
    {0},
};

Test(cancelling, gives_the_result_or_has_no_effect)
{
    cr_assert(model_verify(&(struct model_mutation){"io/core/perform", models, NULL}));
}
