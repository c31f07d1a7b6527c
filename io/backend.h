/* A runtime's choice of driver, and what its drivers share. Constant unless marked. */
#pragma once

#include "executor/registry.h"
#include "io/buffer_pool.h"

/* What the kernel may lack. Each has a fallback. */
enum weft__feature {
    WEFT__COOPERATIVE_RINGS = 1 << 0,
    WEFT__MULTISHOT_ACCEPT = 1 << 1,
    WEFT__BUFFER_RINGS = 1 << 2,
    WEFT__POLL_FIRST = 1 << 3,
    WEFT__REGISTERED_BUFFERS = 1 << 4,
    WEFT__PRECISE_EPOLL = 1 << 5,
    WEFT__MULTISHOT_RECEIVE = 1 << 6,
};

struct weft__abilities {
    unsigned features;
    uint64_t opcodes; /* a bit for each that a ring can perform */
};

/* Tests set this before creating a runtime, to act out an older kernel. */
extern struct weft__abilities weft__withheld;

struct weft__backend {
    struct weft__driver_factory factory;
    struct weft__registry *registry;
    bool has_rings;
    bool can_nudge; /* the process may use expedited membarriers */
    struct weft__abilities abilities;
    char reason[128];
    struct weft__buffer_pool buffers; /* has its own rules */
};

/* The start of both kinds of driver. */
struct weft__io_driver {
    struct weft__driver driver;
    struct weft__backend *backend;
    int doorbell;                      /* an eventfd that is never read: each write is an edge */
    struct weft__buffer_cache buffers; /* has its own rules */
};

/* Chooses by `registry->options`, and sets `registry->drivers`. No worker has started yet.
 * Returns 0, or a negative errno with static text in `problem`. */
int weft__backend_create(struct weft__registry *registry, struct weft__backend **backend,
                         const char **problem);

/* After every driver is destroyed. NULL is ignored. */
void weft__backend_destroy(struct weft__backend *backend);

/* Takes NULL. After the workers have stopped, and before their drivers go. */
void weft__backend_close_handles(struct weft__backend *backend);

const char *weft__backend_name(const struct weft__backend *backend);
const char *weft__backend_reason(const struct weft__backend *backend);

static inline bool weft__backend_has(const struct weft__backend *backend, unsigned features)
{
    return (backend->abilities.features & features) == features;
}

static inline bool weft__backend_can(const struct weft__backend *backend, unsigned opcode,
                                     unsigned features)
{
    return backend->abilities.opcodes >> opcode & 1 && weft__backend_has(backend, features);
}

static inline struct weft__backend *weft__backend_of(struct weft__host *host)
{
    return WEFT__CONTAINER(WEFT__CONTAINER(host, struct weft__registry, host)->drivers,
                           struct weft__backend, factory);
}

static inline struct weft__io_driver *weft__io_driver_of(struct weft__driver *driver)
{
    return WEFT__CONTAINER(driver, struct weft__io_driver, driver);
}

/* On a worker. */
static inline struct weft__io_driver *weft__own_driver(void)
{
    return weft__io_driver_of(weft__worker_of(weft__here)->driver);
}

static inline struct weft__backend *weft__own_backend(void)
{
    return weft__own_driver()->backend;
}

/* Any thread. */
static inline void weft__count_system_call(struct weft__io_driver *driver)
{
    weft__fetch_add(&driver->driver.system_calls, 1, RELAXED);
}

/* For drivers. */

/* Gives a zeroed driver of `size` bytes with its start filled in. Returns 0 or a negative errno. */
int weft__io_driver_create(struct weft__backend *backend,
                           const struct weft__driver_methods *methods, size_t size,
                           struct weft__io_driver **driver);
void weft__io_driver_destroy(struct weft__io_driver *driver);
void weft__io_driver_interrupt(struct weft__driver *driver);
