/* A handle's life: its close against operations, against other threads' references, and against the
 * slot's next handle. */
#include "io/jobs.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static struct target first, second;
static struct job job, later;

static void submission_against_close(void)
{
    enum readiness readiness = model_choose(2) ? SEEMS_READY : DRAINED;

    model_workers_create(MODEL_EITHER, 1);
    first = open_socket_at(0, WEFT__INPUT, readiness);
    START(&job, 0, first, RECEIVE);
    model_workers_start();
    MODEL_ASSERT(weft_io_close(first.io) == 0);
    model_workers_settle();
    MODEL_ASSERT(met_close(&job) && first.file->is_closed);
    model_workers_destroy();
}

/* The old operation may come back to its task after the new handle has found the same home. */
static void submission_against_reuse_of_the_slot(void)
{
    model_workers_create(MODEL_EITHER, 1);
    first = open_socket_at(0, WEFT__INPUT, DRAINED);
    START(&job, 0, first, RECEIVE);
    model_workers_start();
    MODEL_ASSERT(weft_io_close(first.io) == 0);
    second = open_socket();
    second.file->unread = 2;
    START(&later, 0, second, RECEIVE);
    model_workers_settle();
    MODEL_ASSERT(met_close(&job) && later.result == 1 && second.file->unread == 1);
    model_workers_destroy();
}

static void rescue(__attribute__((unused)) void *argument)
{
    model_worker_rescue(0);
}

/* The monitor gives the operation back while its handle is open, but is slow to wake its task. */
static void resubmission_against_reuse_of_the_slot(void)
{
    model_workers_create(MODEL_RING, 1);
    first = open_socket_at(0, WEFT__INPUT, SEEMS_READY);
    START(&job, 0, first, RECEIVE);
    model_worker_poll_tasks(0);

    int monitor = model_spawn(rescue, NULL);
    model_workers_start();
    MODEL_ASSERT(weft_io_close(first.io) == 0);
    second = open_socket();
    second.file->unread = 2;
    START(&later, 0, second, RECEIVE);
    model_workers_settle();
    MODEL_ASSERT(met_close(&job) && later.result == 1 && second.file->unread == 1);
    model_join(monitor);
    model_workers_destroy();
}

/* A worker may poll the event before the close, and dispatch it after the slot has a new handle. */
static void attempt_against_reuse_of_the_slot(void)
{
    model_workers_create(MODEL_EPOLL, 1);
    first = open_socket();
    START(&job, 0, first, RECEIVE);
    model_worker_run(0);
    kernel_deliver(first.file, 1);
    model_workers_start();
    MODEL_ASSERT(weft_io_close(first.io) == 0);
    second = open_socket();
    second.file->unread = 1;
    model_workers_settle();
    MODEL_ASSERT(job.total + first.file->unread == 1 && first.file->is_closed);
    MODEL_ASSERT(second.file->unread == 1 && weft_io_close(second.io) == 0);
    model_workers_destroy();
}

static void close_lets_a_batched_send_through(void)
{
    model_workers_create(MODEL_RING, 1);
    first = open_socket_at(0, WEFT__OUTPUT, SEEMS_READY);
    first.file->room = 1;
    START(&job, 0, first, SEND);
    model_worker_poll_tasks(0);
    model_workers_start();
    MODEL_ASSERT(weft_io_close(first.io) == 0);
    model_workers_settle();
    MODEL_ASSERT(job.result == 1 && first.file->sent == 1 && first.file->is_closed);
    model_workers_destroy();
}

static unsigned closes;

static void try_to_close(__attribute__((unused)) void *argument)
{
    int status = weft_io_close(first.io);

    MODEL_ASSERT(status == 0 || status == -EBADF);
    closes += status == 0;
}

/* Once the program has the descriptor, a close must take it out of the epoll set itself. */
static void two_closers_and_a_user(void)
{
    model_workers_create(MODEL_EPOLL, 1);
    first = open_socket_at(0, WEFT__INPUT, DRAINED);
    closes = 0;
    model_set_exploring(true);
    model_spawn(try_to_close, NULL);
    model_spawn(try_to_close, NULL);

    int descriptor = weft_io_descriptor(first.io);
    MODEL_ASSERT(descriptor == first.file->descriptor || descriptor == -EBADF);
    model_join_all();
    model_set_exploring(false);
    MODEL_ASSERT(closes == 1 && first.file->is_closed);
    model_workers_destroy();
}

/* The kernel may give the number out again the moment that it is closed. */
static void close_against_opening(void)
{
    model_workers_create(MODEL_EPOLL, 0);
    first = open_socket();
    model_set_exploring(true);
    model_spawn(try_to_close, NULL);
    model_let_any_run();
    second = open_socket();
    model_join_all();
    model_set_exploring(false);
    MODEL_ASSERT(first.file->is_closed && weft_io_close(second.io) == 0);
    model_workers_destroy();
}

static void end_of_the_runtime_against_close(void)
{
    model_workers_create(MODEL_EPOLL, 1);
    first = open_socket_at(0, WEFT__INPUT, DRAINED);
    model_set_exploring(true);
    model_spawn(try_to_close, NULL);
    model_workers_destroy();
}

static uint64_t published_name;

static void open_and_publish(__attribute__((unused)) void *argument)
{
    first = open_socket();
    weft__store(&published_name, first.io.id, RELAXED);
}

/* An id that another thread passes with no ordering must give a whole handle or none, even while
 * the table grows. */
static void opening_against_use_of_the_name(void)
{
    model_workers_create(MODEL_EPOLL, 0);
    free(weft__slot_chunks[0]);
    weft__slot_chunks[0] = NULL;
    published_name = 0;
    model_set_exploring(true);
    model_spawn(open_and_publish, NULL);

    weft_io io = {weft__load(&published_name, RELAXED)};
    MODEL_ASSERT(!weft__handle_find(io) || weft__traits_of(io) & WEFT__STREAM);
    MODEL_ASSERT(weft__handle_map_slot(KERNEL_LAST_DESCRIPTOR));
    model_join_all();
    model_set_exploring(false);
    MODEL_ASSERT(weft_io_close(first.io) == 0);
    model_workers_destroy();
}

static const struct model models[] = {
    IO_MODEL(opening_against_use_of_the_name),
    IO_MODEL(two_closers_and_a_user),
    IO_MODEL(close_against_opening),
    IO_MODEL(end_of_the_runtime_against_close),
    IO_MODEL(close_lets_a_batched_send_through),
    IO_MODEL(attempt_against_reuse_of_the_slot),
    IO_MODEL(submission_against_close),
    IO_MODEL(submission_against_reuse_of_the_slot),
    IO_MODEL_TO(resubmission_against_reuse_of_the_slot, 1, 1),
    {0},
};

Test(closing, ends_each_operation_and_closes_the_descriptor_once)
{
    cr_assert(model_verify(&(struct model_mutation){"io/core/handle", models, NULL}));
}
