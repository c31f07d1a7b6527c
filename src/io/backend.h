/* A runtime's choice of driver, and what its drivers share. */
#pragma once

#include "executor/registry.h"

struct weft__backend;

/* Chooses by `registry->options`, and sets `registry->drivers`. No worker has started yet.
 * Returns 0, or a negative errno with static text in `problem`. */
int weft__backend_create(struct weft__registry *registry, struct weft__backend **backend,
                         const char **problem);

/* After every driver is destroyed. NULL is ignored. */
void weft__backend_destroy(struct weft__backend *backend);

const char *weft__backend_name(const struct weft__backend *backend);
const char *weft__backend_reason(const struct weft__backend *backend);
