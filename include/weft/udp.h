/** @file
 * UDP: single datagrams, batches and multicast.
 *
 * The rules of socket.h apply, but any number of tasks may receive and send at once. A connected
 * socket also takes weft_recv() and weft_send(), where a result of 0 is an empty datagram.
 */
#pragma once

#include <weft/socket.h>

WEFT__BEGIN_DECLS

/** Makes a UDP socket bound to `*address`, with optional designated initialisers of
 * ::weft_socket_options. Port 0 picks a free one. Returns 0, `-EINVAL`, `-EAFNOSUPPORT` or the
 * system's error. Any thread. */
#define weft_udp_open(socket, address, ...) \
    WEFT__OPEN_SOCKET(weft__udp_open, socket, address, __VA_ARGS__)

/** Makes `*peer` the default destination and the only source. Nothing is sent. Returns 0 or the
 * system's error. Any thread. */
WEFT__API int weft_udp_connect(weft_socket socket, const weft_address *peer);

/** Awaitable: takes one datagram, gives its length, and stores its source in `*from` unless that is
 * NULL. One that does not fit gives `-EMSGSIZE`, and is lost. */
WEFT__AWAITABLE(ssize_t, weft_recv_from,
                ((weft_socket, socket), (void *, data), (size_t, size), (weft_address *, from)));

/** Awaitable: sends one datagram to `*to`, and gives `size`. */
#define weft_send_to(socket, data, size, to) weft__send_to(socket, data, size, *(to))

/** One datagram of a batch. */
typedef struct weft_datagram {
    void *data;        /**< Its bytes, or room for them. */
    size_t length;     /**< How many to send, or how many were stored. */
    size_t capacity;   /**< When receiving, the room in `data`. */
    bool is_truncated; /**< After receiving, whether it was longer than `capacity`. */
    weft_address peer; /**< Its source, or its destination; empty means the connected peer. */
} weft_datagram;

/** The most datagrams that one batch call handles. */
#define WEFT_DATAGRAMS_MAX 64

/** Awaitable: waits for a datagram, takes as many as are there, up to `count`, in one system call,
 * and gives how many. A `count` of 0 gives `-EINVAL`. */
WEFT__AWAITABLE(int, weft_recv_batch,
                ((weft_socket, socket), (weft_datagram *, datagrams), (size_t, count)));

/** Awaitable: waits for room, sends the first datagrams in one system call, and gives how many.
 * An error is that of the first. A `count` of 0 gives `-EINVAL`. */
WEFT__AWAITABLE(int, weft_send_batch,
                ((weft_socket, socket), (const weft_datagram *, datagrams), (size_t, count)));

/** Starts receiving what is sent to `*group`, whose port is ignored, on the interface with that
 * index (see `if_nametoindex`), or for 0 on the system's choice. Returns 0 or the system's error.
 * Any thread. */
WEFT__API int weft_multicast_join(weft_socket socket, const weft_address *group,
                                  unsigned interface);

/** Undoes weft_multicast_join(). Returns 0 or the system's error. Any thread. */
WEFT__API int weft_multicast_leave(weft_socket socket, const weft_address *group,
                                   unsigned interface);

/** Sets how the socket sends to groups: through which interface, across how many `hops` (0 stays on
 * this host, 1 on its network), and whether this host's members get a copy. Returns 0 or the
 * system's error. Any thread. */
WEFT__API int weft_multicast_route(weft_socket socket, unsigned interface, unsigned hops,
                                   bool loops_back);

/** @cond */
WEFT__API int weft__udp_open(weft_socket *socket, const weft_address *address,
                             const weft_socket_options *options);
WEFT__AWAITABLE(ssize_t, weft__send_to,
                ((weft_socket, socket), (const void *, data), (size_t, size), (weft_address, to)));
/** @endcond */

WEFT__END_DECLS
