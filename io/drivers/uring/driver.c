/* Probing the kernel's io_uring, and making rings. */
#include "io/drivers/uring/driver.h"

#include "base/linux/descriptor.h"
#include "base/pages.h"
#include "base/thread.h"
#include "io/drivers/posix/loop.h"
#include "io/drivers/uring/locked_memory.h"
#include "io/drivers/uring/ring.h"

enum {
    /* The driver needs a kernel that never drops a completion, and whose io_uring workers are
     * threads of the process. RSRC_TAGS came in Linux 5.13, which has both. */
    ESSENTIALS = IORING_FEAT_NODROP | IORING_FEAT_SUBMIT_STABLE | IORING_FEAT_RSRC_TAGS,
    QUEUE_HEADER_SIZE = 512,
};

static int open_queues(struct io_uring *queues, unsigned entries)
{
    struct io_uring_params parameters = {.flags = IORING_SETUP_CLAMP};
    int status = io_uring_queue_init_params(entries, queues, &parameters);

    if (status < 0 || queues->ring_fd >= WEFT__LOWEST_DESCRIPTOR)
        return status;

    int copy = fcntl(queues->ring_fd, F_DUPFD_CLOEXEC, WEFT__LOWEST_DESCRIPTOR);
    if (copy < 0) {
        status = -errno;
        io_uring_queue_exit(queues);
        return status;
    }
    close(queues->ring_fd);
    queues->ring_fd = queues->enter_ring_fd = copy;
    return 0;
}

static void *probe(void *result)
{
    struct io_uring queues;
    int *status = result;

    if ((*status = open_queues(&queues, 1)) < 0) {
        *status = *status == -EINVAL ? -ENOTSUP : *status;
        return NULL;
    }
    /* A seccomp filter may allow io_uring_setup but forbid io_uring_enter. */
    *status =
        (queues.features & ESSENTIALS) == ESSENTIALS ? io_uring_get_events(&queues) : -ENOTSUP;
    io_uring_queue_exit(&queues);
    return NULL;
}

/* Some time after a ring is closed, the kernel interrupts each thread that has made or used it. To
 * spare the program's threads that EINTR, a short-lived thread makes the ring. If no thread can be
 * started, the caller does it after all. */
static void run_on_temporary_thread(void *(*run)(void *), void *argument)
{
    weft__thread thread;

    if (weft__thread_start(&thread, run, argument) == 0)
        weft__thread_join(thread);
    else
        run(argument);
}

/* The kernel rounds the entries up to a power of two, and has two completions for each. */
static size_t size_of_queues(unsigned entries)
{
    size_t count = 1, page = weft__page_size();

    while (count < entries)
        count *= 2;
    return weft__round_up(count * sizeof(struct io_uring_sqe), page) +
           weft__round_up(QUEUE_HEADER_SIZE +
                              count * (2 * sizeof(struct io_uring_cqe) + sizeof(unsigned)),
                          page);
}

struct setup {
    struct weft__uring *ring;
    int status;
};

/* Where locked memory is short, a smaller ring only costs more system calls. */
static void *open_largest_queues(void *argument)
{
    struct setup *setup = argument;
    struct weft__uring *ring = setup->ring;

    setup->status = -ENOMEM;
    ring->lockable = weft__lockable_memory();
    for (unsigned entries = ring->reactor.base.backend->registry->options.ring_entries;
         entries > 0 && setup->status == -ENOMEM; entries /= 2) {
        ring->queues_size = size_of_queues(entries);
        if (weft__charge_locked_memory(ring->queues_size, ring->lockable) &&
            (setup->status = open_queues(&ring->queues, entries)) < 0)
            weft__refund_locked_memory(ring->queues_size);
    }
    return NULL;
}

/* Buffers that zero-copy sends still hold are freed with their pool. */
static void destroy(struct weft__reactor *reactor)
{
    struct weft__uring *ring = weft__uring_of(reactor);

    io_uring_queue_exit(&ring->queues);
    weft__refund_locked_memory(ring->queues_size + weft__load(&ring->zero_copy_size, RELAXED));
}

static const struct weft__uring_methods ring_methods = {
    .submit = weft__uring_submit,
    .reap = weft__uring_reap,
    .cancel = weft__uring_cancel,
    .destroy = destroy,
};

static int create(struct weft__driver_factory *factory, struct weft__driver **driver)
{
    struct weft__backend *backend = weft__backend_of(factory);
    struct weft__reactor *reactor;
    int status = weft__reactor_create(backend, sizeof(struct weft__uring), &reactor);

    if (status < 0)
        return status;

    struct setup setup = {.ring = weft__uring_of(reactor)};
    if (backend->registry->options.on_caller_thread)
        run_on_temporary_thread(open_largest_queues, &setup);
    else
        open_largest_queues(&setup);
    /* If no locked memory was left for a ring, this worker runs as the epoll driver does. */
    if (setup.status < 0 && setup.status != -ENOMEM) {
        reactor->base.driver.methods->destroy(&reactor->base.driver);
        return setup.status;
    }
    reactor->ring = setup.status == 0 ? &ring_methods : NULL;
    *driver = &reactor->base.driver;
    return 0;
}

int weft__uring_choose(struct weft__backend *backend)
{
    int status;

    run_on_temporary_thread(probe, &status);
    if (status < 0)
        return status;
    backend->name = "io_uring";
    backend->methods = &weft__native_io;
    backend->factory.create = create;
    return 0;
}
