/* The io_uring driver: the reactor of io/drivers/posix/reactor.h, with an io_uring for its
 * attempts.
 *
 * 1. The reactor takes a batch of runnable requests, and passes it to weft__uring_submit.
 * 2. That prepares an entry for each request that suits the io_uring, and submits them all in one
 *    system call. The reactor attempts the others itself.
 * 3. Each socket transfer passes MSG_DONTWAIT, so it has completed when that call returns, and the
 *    reactor reaps it at once.
 * 4. Only requests on regular files and disks, and the notifications of zero-copy sends, stay in
 *    the kernel for longer. The io_uring's descriptor is in the reactor's epoll set, so their
 *    completions wake the worker as any event does.
 *
 * A worker never waits inside io_uring_enter, so the kernel never counts it as waiting for a
 * disk. */
#pragma once

#include "io/core/driver.h"

/* Makes this the back end's driver. Returns 0, -ENOTSUP if the kernel's io_uring is too old, or the
 * kernel's error. */
int weft__uring_choose(struct weft__backend *backend);
