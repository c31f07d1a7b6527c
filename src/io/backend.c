/* A driver that only sleeps and wakes. */
#include "io/backend.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct weft__backend {
    struct weft__driver_factory factory;
};
struct sleeper {
    struct weft__driver driver;
    int event;
};

static int descriptor(struct weft__driver *driver)
{
    return ((struct sleeper *)driver)->event;
}
static void nothing(struct weft__driver *driver)
{
    (void)driver;
}
static bool never(struct weft__driver *driver)
{
    (void)driver;
    return false;
}
static void interrupt(struct weft__driver *driver)
{
    eventfd_write(descriptor(driver), 1);
}
static void destroy(struct weft__driver *driver)
{
    close(descriptor(driver));
    free(driver);
}
static void wait_for(struct weft__driver *driver, int64_t deadline)
{
    int64_t left = deadline - weft__clock();
    struct timespec timeout = weft__timespec(left > 0 ? left : 0);
    eventfd_t count;

    if (ppoll(&(struct pollfd){descriptor(driver), POLLIN, 0}, 1,
              deadline == WEFT__NEVER ? NULL : &timeout, NULL) > 0)
        eventfd_read(descriptor(driver), &count);
}
static const struct weft__driver_methods methods = {nothing, wait_for, interrupt,  nothing,
                                                    nothing, never,    descriptor, destroy};
static int create(struct weft__driver_factory *factory, unsigned worker, int node,
                  struct weft__driver **driver)
{
    struct sleeper *sleeper = calloc(1, sizeof *sleeper);

    (void)factory, (void)worker, (void)node;
    if (!sleeper)
        return -ENOMEM;
    sleeper->driver.methods = &methods;
    if ((sleeper->event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0) {
        free(sleeper);
        return -errno;
    }
    *driver = &sleeper->driver;
    return 0;
}
int weft__backend_create(struct weft__registry *registry, struct weft__backend **backend,
                         const char **problem)
{
    static struct weft__backend only = {{create}};

    (void)problem;
    *backend = &only;
    registry->drivers = &only.factory;
    return 0;
}
void weft__backend_destroy(struct weft__backend *backend)
{
    (void)backend;
}
const char *weft__backend_name(const struct weft__backend *backend)
{
    (void)backend;
    return "none";
}
const char *weft__backend_reason(const struct weft__backend *backend)
{
    (void)backend;
    return "no I/O driver is built";
}
