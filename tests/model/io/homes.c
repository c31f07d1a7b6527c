/* A side's home: two workers that want it at once, and a worker that gives it up. */
#include "io/jobs.h"

#include <criterion/criterion.h>

static struct target target;
static struct job job, other;

static bool is_done_or_refused(const struct job *which, ssize_t size)
{
    return which->has_ended && (which->result == size || which->result == -EBUSY);
}

/* The first worker queues its receive without a lock, for a side that may be leaving. */
static void move_against_a_queued_submission(void)
{
    model_workers_create(MODEL_EPOLL, 2);
    target = open_socket_at(0, WEFT__INPUT, DRAINED);
    START(&job, 0, target, RECEIVE);
    START(&other, 1, target, RECEIVE);
    model_workers_start_and_settle();
    MODEL_ASSERT((job.result == -EBUSY) != (other.result == -EBUSY));
    kernel_deliver(target.file, 1);
    model_workers_settle();
    MODEL_ASSERT(job.total + other.total == 1);
    model_workers_destroy();
}

static void two_writers_never_interleave(void)
{
    model_workers_create(MODEL_EITHER, 2);
    target = open_socket_at(0, WEFT__OUTPUT, SEEMS_READY);
    target.file->room = 4;
    target.file->longest_send = 1;
    START(&job, 0, target, SEND_ALL, .size = 2);
    START(&other, 1, target, SEND_ALL, .size = 2);
    model_workers_start_and_settle();
    MODEL_ASSERT(is_done_or_refused(&job, 2) && is_done_or_refused(&other, 2));
    MODEL_ASSERT(target.file->sent == job.total + other.total && target.file->sent > 0);
    MODEL_ASSERT(target.file->sent == 2 * target.file->runs);
    model_workers_destroy();
}

/* Both sides share one entry of the epoll set, which each of the two workers changes. */
static void one_side_moves_while_the_other_begins_to_wait(void)
{
    model_workers_create(MODEL_EPOLL, 2);
    target = open_socket_at(0, WEFT__OUTPUT, DRAINED);
    START(&job, 0, target, RECEIVE);
    START(&other, 1, target, SEND);
    model_workers_start_and_settle();
    kernel_deliver(target.file, 1);
    kernel_make_room(target.file, 1);
    model_workers_settle();
    MODEL_ASSERT(job.result == 1 && other.result == 1);
    model_workers_destroy();
}

/* The second acceptor may join the first on the worker that is leaving, and run there. */
static void hand_over_against_a_submission(void)
{
    bool has_connection = model_choose(2);

    model_workers_create(MODEL_EPOLL, 2);
    target = open_socket();
    START(&job, 0, target, ACCEPT);
    model_worker_run(0);
    START(&other, 1, target, ACCEPT);
    kernel_deliver(target.file, has_connection);
    model_worker_retire(0);
    model_workers_start_and_settle();
    kernel_deliver(target.file, 2 - has_connection);
    model_workers_settle();
    MODEL_ASSERT(job.total == 1 && other.total == 1);
    model_workers_destroy();
}

/* The monitor's attempt finds no room, and its request then waits on the worker that is leaving. */
static void hand_over_against_an_attempt(void)
{
    model_workers_create(MODEL_RING, 2);
    target = open_socket_at(0, WEFT__OUTPUT, SEEMS_READY);
    START(&job, 0, target, SEND);
    model_worker_poll_tasks(0);
    model_worker_retire(0);
    model_workers_start();
    model_worker_rescue(0);
    model_workers_settle();
    kernel_make_room(target.file, 1);
    model_workers_settle();
    MODEL_ASSERT(job.result == 1);
    model_workers_destroy();
}

static const struct model models[] = {
    IO_MODEL(move_against_a_queued_submission),
    IO_MODEL(two_writers_never_interleave),
    IO_MODEL(one_side_moves_while_the_other_begins_to_wait),
    IO_MODEL(hand_over_against_a_submission),
    IO_MODEL_TO(hand_over_against_an_attempt, 1, 1),
    {0},
};

Test(homes, a_side_moves_without_losing_a_request)
{
    cr_assert(model_verify(&(struct model_mutation){.models = models}));
}
