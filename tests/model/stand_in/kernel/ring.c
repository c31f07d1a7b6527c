/* The stand-in kernel's rings. A transfer completes inside the call that submits it. A sync and the
 * end of a zero-copy send come later, from whichever thread plays the device. */
#include "stand_in/kernel/parts.h"

#include "base/lock.h"
#include "io/drivers/uring/locked_memory.h"

#include <liburing.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

enum {
    SUBMISSIONS = 2,
    MOST_COMPLETIONS = 4,
    MOST_NOTIFICATIONS = 2
};

/* A struct io_uring_cqe cannot be an array's element, since it ends in an array of no size. */
struct completion {
    uint64_t name;
    int32_t result;
    uint32_t flags;
};

struct ring {
    int descriptor;
    struct {
        unsigned head, tail, flags;
    } sq, cq;
    struct io_uring_sqe sqes[SUBMISSIONS];
    struct completion *cqes; /* on the heap, where the checker sees the driver read them */
    struct completion overflow[MOST_COMPLETIONS];
    unsigned overflowed;
};

/* A request that the kernel has kept. */
struct pending {
    struct ring *ring;
    struct io_uring_sqe sqe;
};

static struct {
    struct weft__lock lock;
    struct ring rings[KERNEL_WORKERS];
    unsigned ring_count, completions;
    struct pending sync, notifications[MOST_NOTIFICATIONS];
    unsigned notification_count;
    bool sync_is_on_disk, is_disk_done;
} kernel;

void kernel_reset_rings(unsigned completions)
{
    memset(&kernel, 0, sizeof kernel);
    kernel.completions = completions;
}

uint32_t kernel_ring_events(int descriptor)
{
    const struct ring *ring = &kernel.rings[descriptor - FIRST_RING];

    return ring->cq.head != ring->cq.tail || ring->overflowed ? EPOLLIN : 0;
}

static bool post_if_room(struct ring *ring, struct completion completion)
{
    unsigned tail = ring->cq.tail;

    if (tail - weft__load(&ring->cq.head, ACQUIRE) == kernel.completions)
        return false;
    weft__note_write(&ring->cqes[tail % kernel.completions]);
    ring->cqes[tail % kernel.completions] = completion;
    weft__store(&ring->cq.tail, tail + 1, RELEASE);
    return true;
}

static void post(struct ring *ring, uint64_t name, ssize_t result, unsigned flags)
{
    struct completion completion = {name, (int32_t)result, flags};

    if (ring->overflowed || !post_if_room(ring, completion)) {
        MODEL_ASSERT(ring->overflowed < MOST_COMPLETIONS);
        weft__store(&ring->sq.flags, IORING_SQ_CQ_OVERFLOW, RELAXED);
        ring->overflow[ring->overflowed++] = completion;
    }
    kernel_announce(ring->descriptor, EPOLLIN);
}

static void end_sync(int result)
{
    struct pending sync = kernel.sync;

    kernel.sync.ring = NULL;
    if (result == 0)
        kernel_use(sync.sqe.fd)->syncs++;
    post(sync.ring, sync.sqe.user_data, result, 0);
}

void kernel_commit_to_sync(void)
{
    kernel.sync_is_on_disk = true;
}

void kernel_finish_sync(void)
{
    weft__lock(&kernel.lock);
    kernel.is_disk_done = true;
    if (kernel.sync.ring)
        end_sync(0);
    weft__unlock(&kernel.lock);
}

static void *data_of(const struct io_uring_sqe *sqe)
{
    return (void *)(uintptr_t)sqe->addr;
}

void kernel_acknowledge(void)
{
    weft__lock(&kernel.lock);
    while (kernel.notification_count > 0) {
        const struct pending *notification = &kernel.notifications[--kernel.notification_count];

        weft__note_read(data_of(&notification->sqe));
        post(notification->ring, notification->sqe.user_data, 0, IORING_CQE_F_NOTIF);
    }
    weft__unlock(&kernel.lock);
}

unsigned kernel_pending_notifications(void)
{
    return kernel.notification_count;
}

/* Linux announces a notification after a failure in some versions only. */
static void send_in_place(struct ring *ring, const struct io_uring_sqe *sqe)
{
    ssize_t result = kernel_send(sqe->fd, data_of(sqe), sqe->len);
    bool notifies = result > 0 || model_choose(2);

    post(ring, sqe->user_data, result, notifies ? IORING_CQE_F_MORE : 0);
    if (result > 0) {
        MODEL_ASSERT(kernel.notification_count < MOST_NOTIFICATIONS);
        kernel.notifications[kernel.notification_count++] = (struct pending){ring, *sqe};
    } else if (notifies) {
        post(ring, sqe->user_data, 0, IORING_CQE_F_NOTIF);
    }
}

static void perform(struct ring *ring, const struct io_uring_sqe *sqe)
{
    switch (sqe->opcode) {
    case IORING_OP_RECV:
        post(ring, sqe->user_data, kernel_receive(sqe->fd, data_of(sqe), sqe->len), 0);
        break;
    case IORING_OP_SEND:
        post(ring, sqe->user_data, kernel_send(sqe->fd, data_of(sqe), sqe->len), 0);
        break;
    case IORING_OP_SEND_ZC:
        send_in_place(ring, sqe);
        break;
    case IORING_OP_FSYNC:
        MODEL_ASSERT(!kernel.sync.ring);
        kernel_use(sqe->fd);
        kernel.sync = (struct pending){ring, *sqe};
        if (kernel.is_disk_done)
            end_sync(0);
        break;
    default:
        MODEL_ASSERT(sqe->opcode == IORING_OP_ASYNC_CANCEL);
        if (kernel.sync.ring == ring && kernel.sync.sqe.user_data == sqe->addr &&
            !kernel.sync_is_on_disk) {
            post(ring, sqe->user_data, 0, 0);
            end_sync(-ECANCELED);
        } else {
            post(ring, sqe->user_data, -ENOENT, 0);
        }
    }
}

int __wrap_io_uring_submit(struct io_uring *queues)
{
    struct ring *ring = &kernel.rings[queues->ring_fd - FIRST_RING];
    int count = 0;

    weft__lock(&kernel.lock);
    for (; queues->sq.sqe_head != queues->sq.sqe_tail; count++)
        perform(ring, &ring->sqes[queues->sq.sqe_head++ % SUBMISSIONS]);
    weft__unlock(&kernel.lock);
    return count;
}

int __wrap_io_uring_get_events(struct io_uring *queues)
{
    struct ring *ring = &kernel.rings[queues->ring_fd - FIRST_RING];

    weft__lock(&kernel.lock);
    while (ring->overflowed && post_if_room(ring, ring->overflow[0]))
        memmove(ring->overflow, ring->overflow + 1, --ring->overflowed * sizeof *ring->overflow);
    if (!ring->overflowed)
        weft__store(&ring->sq.flags, 0, RELAXED);
    weft__unlock(&kernel.lock);
    return 0;
}

int __wrap_io_uring_queue_init_params(__attribute__((unused)) unsigned entries,
                                      struct io_uring *queues)
{
    MODEL_ASSERT(kernel.ring_count < KERNEL_WORKERS);

    struct ring *ring = &kernel.rings[kernel.ring_count];
    ring->descriptor = FIRST_RING + (int)kernel.ring_count++;
    ring->cqes = calloc(kernel.completions, sizeof *ring->cqes);
    *queues = (struct io_uring){.ring_fd = ring->descriptor, .features = ~0U};
    queues->sq = (struct io_uring_sq){.khead = &ring->sq.head,
                                      .ktail = &ring->sq.tail,
                                      .kflags = &ring->sq.flags,
                                      .sqes = ring->sqes,
                                      .ring_mask = SUBMISSIONS - 1,
                                      .ring_entries = SUBMISSIONS};
    queues->cq = (struct io_uring_cq){.khead = &ring->cq.head,
                                      .ktail = &ring->cq.tail,
                                      .cqes = (struct io_uring_cqe *)(void *)ring->cqes,
                                      .ring_mask = kernel.completions - 1,
                                      .ring_entries = kernel.completions};
    return 0;
}

/* The probe's ring ends before the workers' are made, so its place is used again. */
void __wrap_io_uring_queue_exit(struct io_uring *queues)
{
    MODEL_ASSERT(!kernel.sync.ring);
    free(kernel.rings[queues->ring_fd - FIRST_RING].cqes);
    kernel.ring_count--;
}

/* This replaces the library's, so that no model depends on the process's limit. */
size_t weft__lockable_memory(void)
{
    return SIZE_MAX / 2;
}
