/* The seam between I/O calls and the system. Nothing above it makes a system call.
 *
 * A driver has two halves. Its `weft__io_methods` take what programs ask for, as the plain data of
 * operation.h and control.h. Its `weft__driver_methods`, in executor/driver.h, are what each worker
 * calls to make progress. Retries, readiness, fallbacks and the order of waking are the driver's
 * business. Every driver keeps these rules, which tests/io/conformance/ checks:
 *
 * 1. It takes nothing from the system that no operation asked for.
 * 2. It completes each operation exactly once, and then touches neither it nor its memory.
 * 3. A cancelled operation gives its result if it had an effect, and the cancellation error if not.
 * 4. No method holds a worker for long, or waits for another worker. */
#pragma once

#include "executor/registry.h"
#include "io/core/buffer.h"
#include "io/core/operation.h"

struct weft__handle;
struct weft__opening;
struct weft__control;
struct weft__io_driver;

struct weft__io_methods {
    /* Any thread. Makes a handle with weft__handle_occupy. Returns 0 or a negative errno. */
    int (*open)(weft_io *io, const struct weft__opening *opening);

    /* Any thread, as one of the handle's users. `handle` is NULL for a request that has none. */
    int (*control)(struct weft__handle *handle, const struct weft__control *control);

    /* Any thread, once, when the handle's name has just become invalid. For each of its operations,
     * it completes it, lets a system call that has begun run to its end, or wakes its task, which
     * then cancels it. So an operation that only waited for a thread holds the handle no longer. */
    void (*close)(struct weft__handle *handle);

    /* Any thread, after the last user of a closed handle. Calls weft__handle_vacate, and frees what
     * was in the slot. Returns 0 or the error of doing so. */
    int (*destroy)(struct weft__handle *handle);

    /* In the operation's task, on `driver`'s worker. Returns true with `result` set, or false if it
     * will fire `completed`. It may fire that with `must_resubmit` set, and is then called again.
     * The handle may be closed at any moment, even before this is called. */
    bool (*submit)(struct weft__io_driver *driver, struct weft__operation *operation);

    /* In the operation's task, on any worker, at most once for each `submit`. Makes it complete
     * soon, unless it has. One that could succeed at once does, if the error is -ETIMEDOUT or it
     * has not been tried yet; otherwise a select with a busier branch would starve it. */
    void (*cancel)(struct weft__operation *operation, int error);
};

/* The operating system's own driver, which serves threads that belong to no runtime. */
extern const struct weft__io_methods weft__native_io;

/* What all the workers of one runtime share. It is constant, but for the pool. */
struct weft__backend {
    struct weft__driver_factory factory;
    struct weft__registry *registry;
    const struct weft__io_methods *methods;
    const char *name;
    struct weft__machine *machine; /* on which a simulated runtime runs */
    char reason[128];              /* why it was chosen */
    struct weft__buffer_pool buffers;
};

/* The start of each worker's driver. */
struct weft__io_driver {
    struct weft__driver driver;
    struct weft__backend *backend; /* constant */
    struct weft__buffer_cache buffers;
};

static inline struct weft__io_driver *weft__io_driver_of(struct weft__driver *driver)
{
    return WEFT__CONTAINER(driver, struct weft__io_driver, driver);
}

/* On a worker. */
static inline struct weft__io_driver *weft__own_driver(void)
{
    return weft__io_driver_of(weft__worker_of(weft__here)->driver);
}

static inline struct weft__backend *weft__backend_of(struct weft__driver_factory *factory)
{
    return WEFT__CONTAINER(factory, struct weft__backend, factory);
}

/* That of the runtime which the calling thread belongs to, or NULL. */
static inline struct weft__backend *weft__current_backend(void)
{
    if (!weft__here)
        return NULL;
    return weft__backend_of(
        WEFT__CONTAINER(weft__here->shared, struct weft__registry, shared)->drivers);
}

/* Any thread. */
static inline void weft__count_system_call(struct weft__io_driver *driver)
{
    weft__fetch_add(&driver->driver.system_calls, 1, RELAXED);
}
