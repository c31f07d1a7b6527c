/* Transfers on a ring: a batch that the monitor may reap, and a zero-copy send, whose buffer has a
 * second completion after the operation has gone. */
#include "io/drivers/uring/ring.h"
#include "io/jobs.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum {
    SEND_SIZE = 16 * 1024
};

static struct target target, second;
static struct job job, other;
static struct weft__buffer *buffer;

static void batch_against_the_monitor(void)
{
    model_workers_create(model_choose(2) ? MODEL_TINY_RING : MODEL_RING, 1);
    target = open_socket_at(0, WEFT__INPUT, SEEMS_READY);
    second = open_socket_at(0, WEFT__OUTPUT, SEEMS_READY);
    target.file->unread = second.file->room = 1;
    START(&job, 0, target, RECEIVE);
    START(&other, 0, second, SEND);
    model_worker_poll_tasks(0);
    model_workers_start();
    model_worker_rescue(0);
    model_workers_settle();
    MODEL_ASSERT(job.result == 1 && other.result == 1 && second.file->sent == 1);
    model_workers_destroy();
}

static void start_zero_copy(enum model_driver driver, size_t room)
{
    static struct weft__heap heap = {.source.node = -1};
    static struct weft__buffer_slab slab = {.heap = &heap};
    static char bytes[SEND_SIZE];

    model_workers_create(driver, 1);
    target = open_socket_at(0, WEFT__OUTPUT, SEEMS_READY);
    target.file->room = room;
    bytes[0] = bytes[SEND_SIZE / 2] = (char)target.file->identity;
    slab.pool = &model_worker_driver(0)->backend->buffers;
    buffer = aligned_alloc(WEFT__CACHE_LINE, sizeof *buffer);
    *buffer = (struct weft__buffer){.visible = {bytes, SEND_SIZE, SEND_SIZE},
                                    .slab = &slab,
                                    .origin = &model_worker_driver(0)->buffers,
                                    .references = 1};
    START(&job, 0, target, SEND_BUFFER, .size = SEND_SIZE, .buffer = &buffer->visible);
    model_worker_poll_tasks(0);
    model_workers_start();
}

static unsigned free_buffers(void)
{
    const struct weft__io_driver *driver = model_worker_driver(0);

    return driver->buffers.free[0].count + driver->backend->buffers.depots[0][0].used.count;
}

static void end_zero_copy(void)
{
    struct weft__uring *ring = WEFT__CONTAINER(model_worker_driver(0), struct weft__uring, reactor);

    model_workers_settle();
    MODEL_ASSERT(job.has_ended && job.total == target.file->sent);
    MODEL_ASSERT(free_buffers() == (kernel_pending_notifications() == 0));
    kernel_acknowledge();
    model_workers_settle();
    MODEL_ASSERT(free_buffers() == 1 && ring->zero_copy_size == 0);
    model_workers_destroy();
    free(buffer);
}

/* The notification takes the place that the result had in the completion queue. */
static void zero_copy_against_its_notification_and_the_monitor(void)
{
    start_zero_copy(MODEL_TINY_RING, SEND_SIZE);
    kernel_acknowledge();
    model_worker_rescue(0);
    end_zero_copy();
    MODEL_ASSERT(job.result == SEND_SIZE);
}

static void notification_against_the_reaping_of_the_result(void)
{
    start_zero_copy(MODEL_TINY_RING, SEND_SIZE);
    kernel_acknowledge();
    end_zero_copy();
}

/* One operation makes two zero-copy sends from its buffer, and the socket is full in between. */
static void zero_copy_in_two_parts(void)
{
    start_zero_copy(MODEL_RING, SEND_SIZE / 2);
    kernel_make_room(target.file, SEND_SIZE / 2);
    end_zero_copy();
    MODEL_ASSERT(job.result == SEND_SIZE);
}

static void zero_copy_against_close(void)
{
    start_zero_copy(MODEL_RING, SEND_SIZE / 2);
    MODEL_ASSERT(weft_io_close(target.io) == 0);
    end_zero_copy();
    MODEL_ASSERT(job.result == -ECANCELED);
}

static const struct model models[] = {
    IO_MODEL(notification_against_the_reaping_of_the_result),
    IO_MODEL(zero_copy_against_its_notification_and_the_monitor),
    IO_MODEL(zero_copy_in_two_parts),
    IO_MODEL(zero_copy_against_close),
    IO_MODEL(batch_against_the_monitor),
    {0},
};

#define FOR_THE_SANITIZER "the kernel orders the same, which only ThreadSanitizer cannot see"

static const struct model_survivor survivors[] = {
    {"enter: store &ring->enter_count RELEASE to RELAXED", FOR_THE_SANITIZER},
    {"weft__uring_reap: load &ring->enter_count ACQUIRE to RELAXED", FOR_THE_SANITIZER},
    {0},
};

Test(ring, completes_each_request_and_ends_each_zero_copy_send_once)
{
    cr_assert(model_verify(&(struct model_mutation){"io/drivers/uring/", models, survivors}));
}
