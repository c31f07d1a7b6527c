/** @file
 * What all I/O handles share: closing, their descriptors, and waiting for readiness.
 *
 * A handle is a small value that may be copied freely. It is empty when zeroed. An empty or closed
 * one gives `-EBADF`, even after its descriptor's number has been used again.
 *
 * Any thread may create a handle. It belongs to the creator's runtime, or if there is none to the
 * first that awaits it. Any task of that runtime may use it, on any worker; another runtime's gets
 * `-EXDEV`. Destroying the runtime closes the handles that are left.
 *
 * Unless it says otherwise, a cancelled operation either completes and gives its result, or has no
 * effect and gives the cancellation error. Either way the kernel has let go of its memory.
 */
#pragma once

#include <sys/types.h>
#include <weft/async.h>

WEFT__BEGIN_DECLS

/** A handle of any type. Each typed handle has one as its member `io`. weft_close(),
 * weft_descriptor() and weft_ready() take a typed handle, and their `weft_io_` forms take this. */
typedef struct weft_io {
    uint64_t id; /**< Opaque. Equal for copies of one handle, and 0 when it is empty. */
} weft_io;

/** Closes a typed handle, such as a ::weft_socket. See weft_io_close(). */
#define weft_close(handle) weft_io_close((handle).io)

/** Closes a handle and never waits, even with `SO_LINGER`. Operations that are waiting give
 * `-ECANCELED`. The descriptor goes at once, or else when the last system call on it has returned.
 * Returns 0, `-EBADF`, or the error of `close` if the descriptor went at once. Any thread. */
WEFT__API int weft_io_close(weft_io io);

/** Gives a typed handle's descriptor. See weft_io_descriptor(). */
#define weft_descriptor(handle) weft_io_descriptor((handle).io)

/** Gives the handle's descriptor, or `-EBADF`. The handle still owns it, so duplicate it to keep
 * it. Any thread. Nothing is read ahead, so it has every byte that no call has taken. */
WEFT__API int weft_io_descriptor(weft_io io);

/** A descriptor that is only polled for readiness, while other code does its I/O. Close it with
 * weft_close(). */
typedef struct weft_pollable {
    weft_io io; /**< For calls that take any handle. */
} weft_pollable;

/** Makes a handle for `descriptor`, which stays the caller's and keeps its flags. The handle holds
 * a duplicate, so the two may be closed in either order. Returns 0, `-EBADF`, `-EMFILE` or
 * `-ENOMEM`. Any thread. */
WEFT__API int weft_pollable_open(weft_pollable *pollable, int descriptor);

/** What a descriptor is ready for. */
enum weft_readiness {
    WEFT_READABLE = 1, /**< A read would not block. */
    WEFT_WRITABLE = 2, /**< A write would not block. */
};

/** Awaitable: waits until a typed handle is ready. See weft_io_ready(). */
#define weft_ready(handle, interest) weft_io_ready((handle).io, interest)

/** Awaitable: waits until the handle is ready for any of `interest`, a mask of ::weft_readiness,
 * and gives the part that it is ready for. It is level-triggered, and an error or a hang-up counts
 * as ready for everything. Also gives `-EINVAL` for an empty or unknown mask. */
WEFT__AWAITABLE(int, weft_io_ready, ((weft_io, io), (unsigned, interest)));

WEFT__END_DECLS
