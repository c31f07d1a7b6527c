/* The epoll driver: it only reports edges, and the woken tasks make their own system calls. */
#pragma once

#include "io/backend.h"
#include "io/handle.h"

int weft__epoll_create(struct weft__backend *backend, struct weft__driver **driver);

/* The owner of `driver`, with the handle's lock held. Sees to it that some driver reports the
 * handle's edges, and this one if that disturbs nobody. Returns 0 or a negative errno. */
int weft__epoll_watch(struct weft__io_driver *driver, struct weft__handle *handle);

/* Any thread, with the lock held of a handle that has a `poller` and is about to be closed. */
void weft__epoll_forget(struct weft__handle *handle);
