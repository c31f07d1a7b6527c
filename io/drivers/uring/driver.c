/* Probing the kernel's io_uring, and making rings. */
#include "io/drivers/uring/driver.h"

#include "base/linux/descriptor.h"
#include "base/pages.h"
#include "base/thread.h"
#include "io/drivers/posix/loop.h"
#include "io/drivers/uring/locked_memory.h"
#include "io/drivers/uring/ring.h"

enum {
    /* Completions are never dropped, and the kernel's workers are the process's threads: 5.13. */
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
    /* A filter may allow a ring to be made, but not used. */
    *status =
        (queues.features & ESSENTIALS) == ESSENTIALS ? io_uring_get_events(&queues) : -ENOTSUP;
    io_uring_queue_exit(&queues);
    return NULL;
}

/* Tearing a ring down interrupts each thread that has made or used it, some time later. So a thread
 * that ends first does that in the program's place. Without one, the caller must. */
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
    struct weft__ring *ring;
    int status;
};

/* Where locked memory is short, a smaller ring only costs more system calls. */
static void *open_largest_queues(void *argument)
{
    struct setup *setup = argument;
    struct weft__ring *ring = setup->ring;

    setup->status = -ENOMEM;
    ring->lockable = weft__lockable_memory();
    for (unsigned entries = ring->reactor.base.backend->registry->options.ring_entries;
         entries > 0 && setup->status == -ENOMEM; entries /= 2) {
        ring->own_size = size_of_queues(entries);
        if (weft__lock_memory(ring->own_size, ring->lockable) &&
            (setup->status = open_queues(&ring->queues, entries)) < 0)
            weft__unlock_memory(ring->own_size);
    }
    return NULL;
}

/* Buffers that are still lent go with their pool. */
static void destroy(struct weft__reactor *reactor)
{
    struct weft__ring *ring = weft__ring_of(reactor);

    io_uring_queue_exit(&ring->queues);
    weft__unlock_memory(ring->own_size + weft__load(&ring->lent_size, RELAXED));
}

static const struct weft__ring_methods ring_methods = {
    .submit = weft__ring_submit,
    .reap = weft__ring_reap,
    .cancel = weft__ring_cancel,
    .destroy = destroy,
};

static int create(struct weft__driver_factory *factory, struct weft__driver **driver)
{
    struct weft__backend *backend = weft__backend_of(factory);
    struct weft__reactor *reactor;
    int status = weft__reactor_create(backend, sizeof(struct weft__ring), &reactor);

    if (status < 0)
        return status;

    struct setup setup = {.ring = weft__ring_of(reactor)};
    if (backend->registry->options.on_caller_thread)
        run_on_temporary_thread(open_largest_queues, &setup);
    else
        open_largest_queues(&setup);
    /* With no locked memory at all, this worker does as the epoll driver would. */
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
