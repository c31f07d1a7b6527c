/* The interface between the I/O calls and the drivers. No code above it makes a system call.
 *
 * A runtime has one back end (`weft__backend`), which holds what its workers share, and each worker
 * has one driver. A driver implements two tables of methods:
 *
 * - `weft__io_methods`, below, takes what programs ask for, as the plain data of operation.h and
 *   control.h.
 * - `weft__driver_methods`, in executor/driver.h, is what a worker's loop calls to make progress.
 *
 * The driver alone deals with retries, readiness, fallbacks and the order in which tasks wake.
 * Every driver keeps these rules, which tests/io/conformance/ checks:
 *
 * 1. It takes nothing from the system that no operation asked for: it never reads or accepts ahead.
 * 2. It completes each operation exactly once, and then touches neither the operation nor the
 *    memory that the operation points to.
 * 3. A cancelled operation gives its result if it had an effect, and the cancellation error if not.
 * 4. No method blocks a worker for long, or waits for another worker. */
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

    /* Any thread that holds a reference to the handle. `handle` is NULL for a kind of control that
     * takes none. */
    int (*control)(struct weft__handle *handle, const struct weft__control *control);

    /* Any thread, once, just after weft_io_close has made the handle's id invalid. With each
     * pending operation on the handle, the driver does one of three things: it completes the
     * operation, lets a system call that has begun run to its end, or wakes the task, which then
     * cancels the operation. So an operation that was only queued for a thread no longer keeps the
     * handle alive. */
    void (*close)(struct weft__handle *handle);

    /* Any thread, when a closed handle has lost its last reference. The driver calls
     * weft__handle_vacate and frees what was in the slot. Returns 0 or the error of freeing it. */
    int (*destroy)(struct weft__handle *handle);

    /* In the operation's task, on `driver`'s worker. Returns true if it has set `result`, or false
     * if the driver will fire `completed` later. If the driver sets `must_resubmit` before it
     * fires, the task submits the operation again. Another thread may close the handle at any
     * moment, even before this call. */
    bool (*submit)(struct weft__io_driver *driver, struct weft__operation *operation);

    /* In the operation's task, on any worker, at most once for each `submit`. Makes the operation
     * complete soon, if it has not already. An operation that could succeed at once must succeed if
     * `error` is -ETIMEDOUT or the driver has not tried it yet. Otherwise a select with a busier
     * branch would cancel it every time. */
    void (*cancel)(struct weft__operation *operation, int error);
};

/* The operating system's own driver, which serves threads that belong to no runtime. */
extern const struct weft__io_methods weft__native_io;

/* What all the workers of one runtime share. Every field but `buffers` is constant. */
struct weft__backend {
    struct weft__driver_factory factory;
    struct weft__registry *registry;
    const struct weft__io_methods *methods;
    const char *name;
    struct weft__machine *machine; /* on which a simulated runtime runs */
    char reason[128];              /* why this driver was chosen */
    struct weft__buffer_pool buffers;
};

/* The first member of every worker's driver, whatever its kind. */
struct weft__io_driver {
    struct weft__driver driver;
    struct weft__backend *backend; /* constant */
    struct weft__buffer_cache buffers;
};

static inline struct weft__io_driver *weft__io_driver_of(struct weft__driver *driver)
{
    return WEFT__CONTAINER(driver, struct weft__io_driver, driver);
}

/* Gives the calling worker's driver. Only a worker may call it. */
static inline struct weft__io_driver *weft__own_driver(void)
{
    return weft__io_driver_of(weft__worker_of(weft__here)->driver);
}

static inline struct weft__backend *weft__backend_of(struct weft__driver_factory *factory)
{
    return WEFT__CONTAINER(factory, struct weft__backend, factory);
}

/* Gives the back end of the calling thread's runtime, or NULL outside any runtime. */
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
