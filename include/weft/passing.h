/** @file
 * Passing descriptors over Unix sockets. The rules of socket.h apply.
 */
#pragma once

#include <weft/socket.h>

WEFT__BEGIN_DECLS

/** The most descriptors that one send carries. */
#define WEFT_DESCRIPTORS_MAX 253

/** Awaitable: like weft_send(), but copies of `count` descriptors travel with the first byte. The
 * originals stay the caller's. Gives `-EINVAL` if there is no byte or there are too many, and
 * `-EAFNOSUPPORT` if it is not a Unix socket. */
WEFT__AWAITABLE(ssize_t, weft_send_descriptors,
                ((weft_socket, socket), (const void *, data), (size_t, size),
                 (const int *, descriptors), (size_t, count)));

/** Where received descriptors go. */
typedef struct weft_descriptors {
    int *numbers;      /**< Room for them. They are close-on-exec, and the caller's to close. */
    size_t capacity;   /**< How many fit. */
    size_t count;      /**< How many came. */
    bool is_truncated; /**< Whether others were lost, for lack of room or of free numbers. */
} weft_descriptors;

/** Awaitable: like weft_recv(), but also takes the descriptors that came with the bytes, which any
 * other receive would close. */
WEFT__AWAITABLE(ssize_t, weft_recv_descriptors,
                ((weft_socket, socket), (void *, data), (size_t, size),
                 (weft_descriptors *, descriptors)));

WEFT__END_DECLS
