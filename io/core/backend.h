/* Making and ending what a runtime's drivers share. */
#pragma once

#include "io/core/driver.h"

/* Makes a back end whose driver is yet to be chosen, and sets `registry->drivers`. No worker has
 * started yet. Gives NULL without memory. */
struct weft__backend *weft__backend_create(struct weft__registry *registry);

/* After the workers have stopped, and before their drivers go. NULL is ignored. */
void weft__backend_close_handles(struct weft__backend *backend);

/* After every driver is destroyed. NULL is ignored. */
void weft__backend_destroy(struct weft__backend *backend);

/* Gives `size` zeroed bytes that start with a driver of `backend`, for `free`; or NULL. */
struct weft__io_driver *weft__io_driver_create(struct weft__backend *backend,
                                               const struct weft__driver_methods *methods,
                                               size_t size);
