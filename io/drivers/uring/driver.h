/* The io_uring driver: a reactor with a ring.
 *
 * The ring makes a batch of socket transfers in one system call. Each says MSG_DONTWAIT, so it has
 * completed when that call returns. Only requests on regular files and disks, and the notices of
 * zero-copy sends, stay in the kernel for longer; the reactor's epoll set then watches the ring. A
 * worker never waits in the ring, so the kernel never counts it as waiting for a disk. */
#pragma once

#include "io/core/driver.h"

/* Makes it the back end's driver. Returns 0, -ENOTSUP if the kernel's io_uring is too old, or the
 * kernel's error. */
int weft__uring_choose(struct weft__backend *backend);
