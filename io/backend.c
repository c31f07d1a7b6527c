/* Choosing a driver, and the part that both drivers have in common. */
#include "io/backend.h"

#include "io/epoll/driver.h"
#include "io/handle.h"
#include "io/uring/setup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct weft__abilities weft__withheld;

static void *allocate_zeroed(size_t size)
{
    void *memory = aligned_alloc(WEFT__CACHE_LINE, weft__round_up(size, WEFT__CACHE_LINE));

    return memory ? memset(memory, 0, size) : NULL;
}

int weft__io_driver_create(struct weft__backend *backend,
                           const struct weft__driver_methods *methods, size_t size,
                           struct weft__io_driver **driver)
{
    int doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    if (doorbell < 0)
        return -errno;
    if (!(*driver = allocate_zeroed(size))) {
        close(doorbell);
        return -ENOMEM;
    }
    (*driver)->driver.methods = methods;
    (*driver)->backend = backend;
    (*driver)->doorbell = doorbell;
    return 0;
}

void weft__io_driver_destroy(struct weft__io_driver *driver)
{
    close(driver->doorbell);
    free(driver);
}

void weft__io_driver_interrupt(struct weft__driver *driver)
{
    weft__count_system_call(weft__io_driver_of(driver));
    while (eventfd_write(weft__io_driver_of(driver)->doorbell, 1) < 0 && errno == EINTR) {
    }
}

static int create_driver(struct weft__driver_factory *factory, struct weft__driver **driver)
{
    struct weft__backend *backend = WEFT__CONTAINER(factory, struct weft__backend, factory);

    return (backend->has_rings ? weft__uring_create : weft__epoll_create)(backend, driver);
}

static const char *explain_refusal(int error)
{
    switch (error) {
    case -EPERM:
    case -EACCES:
        return "io_uring is forbidden here";
    case -ENOSYS:
        return "io_uring is missing from this kernel, or filtered out";
    case -ENOTSUP:
        return "this kernel's io_uring is too old";
    default:
        return "the system refused an io_uring";
    }
}

static int choose(struct weft__backend *backend, weft_backend wanted, const char **problem)
{
    /* Valgrind misses what a ring writes, and stops every thread while one waits in a ring. */
    bool shuns_rings = wanted == WEFT_BACKEND_AUTO && weft__is_under_valgrind();
    int status =
        wanted == WEFT_BACKEND_EPOLL || shuns_rings ? -ECANCELED : weft__uring_probe(backend);

    backend->has_rings = status == 0;
    if (wanted == WEFT_BACKEND_IO_URING && status < 0) {
        *problem = explain_refusal(status);
        return status;
    }
    if (!backend->has_rings)
        backend->abilities = (struct weft__abilities){.features = WEFT__PRECISE_EPOLL};
    backend->abilities.features &= ~weft__withheld.features;
    backend->abilities.opcodes &= ~weft__withheld.opcodes;

    if (wanted != WEFT_BACKEND_AUTO)
        (void)snprintf(backend->reason, sizeof backend->reason, "%s was asked for",
                       weft__backend_name(backend));
    else if (shuns_rings)
        (void)snprintf(backend->reason, sizeof backend->reason, "Valgrind cannot follow io_uring");
    else if (backend->has_rings)
        (void)snprintf(backend->reason, sizeof backend->reason, "io_uring is available");
    else
        (void)snprintf(backend->reason, sizeof backend->reason, "%s (%s)", explain_refusal(status),
                       strerror(-status));
    return 0;
}

int weft__backend_create(struct weft__registry *registry, struct weft__backend **backend,
                         const char **problem)
{
    struct weft__backend *created = *backend = allocate_zeroed(sizeof *created);

    if (!created) {
        *problem = "out of memory";
        return -ENOMEM;
    }
    created->factory.create = create_driver;
    created->registry = registry;
    registry->drivers = &created->factory;
    weft__buffer_pool_init(&created->buffers, registry);
    return choose(created, registry->options.backend, problem);
}

void weft__backend_close_handles(struct weft__backend *backend)
{
    if (backend)
        weft__handle_close_all(backend);
}

void weft__backend_destroy(struct weft__backend *backend)
{
    if (!backend)
        return;
    weft__buffer_pool_destroy(&backend->buffers);
    free(backend);
}

const char *weft__backend_name(const struct weft__backend *backend)
{
    return backend->has_rings ? "io_uring" : "epoll";
}

const char *weft__backend_reason(const struct weft__backend *backend)
{
    return backend->reason;
}
