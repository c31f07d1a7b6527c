/* Finding out what the kernel's io_uring can do, and making rings. */
#pragma once

#include "io/backend.h"

/* Fills in the backend's abilities. Returns 0, -ENOTSUP if it is too old, or the kernel's error. */
int weft__uring_probe(struct weft__backend *backend);

int weft__uring_create(struct weft__backend *backend, struct weft__driver **driver);
