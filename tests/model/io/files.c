/* Requests that may block their thread, on the blocking pool or a ring, against cancel and
 * close. */
#include "io/drivers/posix/state.h"
#include "io/jobs.h"

#include <criterion/criterion.h>

#define FILE_TRAITS (WEFT__NOT_SOCKET | WEFT__BLOCKING)
#define TERMINAL_TRAITS (FILE_TRAITS | WEFT__POLLABLE | WEFT__STREAM)

static struct target file;
static struct job job;

static bool result_tells_whether_it_synced(void)
{
    return job.has_ended && file.file->syncs == (job.result == 0);
}

static void pool_against_cancellation(void)
{
    model_workers_create(MODEL_EPOLL, 1);
    file = open_target(FILE_TRAITS);
    START(&job, 0, file, SYNC, .is_cancellable = true);
    model_worker_poll_tasks(0);
    cancel(&job, -ECANCELED);
    model_workers_start_and_settle();
    MODEL_ASSERT(result_tells_whether_it_synced());
    model_workers_destroy();
}

static void pool_against_close(void)
{
    model_workers_create(MODEL_EPOLL, 1);
    file = open_target(FILE_TRAITS);
    START(&job, 0, file, SYNC);
    model_workers_start();
    MODEL_ASSERT(weft_io_close(file.io) == 0);
    model_workers_settle();
    MODEL_ASSERT(result_tells_whether_it_synced() && file.file->is_closed);
    model_workers_destroy();
}

/* This read waits on a side and then goes to the pool, so it keeps its handle alive in both of the
 * ways that io/drivers/posix/state.h describes. */
static void blocking_read_against_close(void)
{
    model_workers_create(MODEL_EPOLL, 1);
    file = open_target(TERMINAL_TRAITS);
    START(&job, 0, file, READ);
    /* The first attempt, on the pool, finds nothing. */
    model_worker_run(0);
    model_workers_settle();
    model_worker_run(0);
    kernel_deliver(file.file, 1);
    model_workers_start();
    MODEL_ASSERT(weft_io_close(file.io) == 0);
    model_workers_settle();
    MODEL_ASSERT(job.total + file.file->unread == 1 && file.file->is_closed);
    model_workers_destroy();
}

/* The disk never answers, and only the owner may submit a cancellation to the ring. So the
 * canceller must wake the owner. */
static void ring_against_cancellation_from_another_worker(void)
{
    model_workers_create(MODEL_RING, 2);
    file = open_target(FILE_TRAITS);
    START(&job, 0, file, SYNC, .is_cancellable = true);
    model_worker_poll_tasks(0);
    model_worker_steal(1, job.task);
    cancel(&job, -ECANCELED);
    model_workers_start_and_settle();
    MODEL_ASSERT(job.result == -ECANCELED);
    model_workers_destroy();
}

static void ring_against_close(void)
{
    bool is_on_disk = model_choose(2);

    model_workers_create(MODEL_RING, 1);
    file = open_target(FILE_TRAITS);
    if (is_on_disk)
        kernel_commit_to_sync();
    START(&job, 0, file, SYNC);
    model_worker_poll_tasks(0);
    model_workers_start();
    MODEL_ASSERT(weft_io_close(file.io) == 0);
    if (is_on_disk)
        kernel_finish_sync();
    model_workers_settle();
    MODEL_ASSERT(result_tells_whether_it_synced() && file.file->is_closed);
    model_workers_destroy();
}

/* The monitor may send the request to the pool instead, or reap it from the ring. */
static void ring_against_the_monitor(void)
{
    model_workers_create(MODEL_RING, 1);
    file = open_target(FILE_TRAITS);
    START(&job, 0, file, SYNC);
    model_worker_poll_tasks(0);
    model_workers_start();
    kernel_finish_sync();
    model_worker_rescue(0);
    model_workers_settle();
    MODEL_ASSERT(job.has_ended && job.result == 0 && file.file->syncs == 1);
    model_workers_destroy();
}

static const struct model models[] = {
    IO_MODEL(pool_against_cancellation),
    IO_MODEL(pool_against_close),
    IO_MODEL(blocking_read_against_close),
    IO_MODEL(ring_against_cancellation_from_another_worker),
    IO_MODEL(ring_against_close),
    IO_MODEL(ring_against_the_monitor),
    {0},
};

Test(files, a_request_keeps_its_descriptor_until_it_ends)
{
    cr_assert(model_verify(&(struct model_mutation){.models = models}));
}
