/** @file
 * Looking up host names, and connecting by name.
 */
#pragma once

#include <weft/socket.h>

WEFT__BEGIN_DECLS

/** Awaitable: stores up to `capacity` addresses of `host`, best first and each with `port`, and
 * gives how many. A numeric host needs no look-up; a name goes to the system's resolver on a
 * pool of threads that the program's jobs cannot fill.
 *
 * Gives `-ENOENT` for an unknown name; `-EAGAIN` if the resolver is unavailable for now or the pool
 * is full; `-EIO` if it fails for good; `-EINVAL`; `-ENAMETOOLONG`; `-EMFILE`; or `-ENOMEM`.
 * Cancelling returns at once and leaves the look-up to end by itself, which a shutdown waits for.
 */
WEFT__AWAITABLE(int, weft_lookup,
                ((const char *, host), (unsigned, port), (weft_address *, addresses),
                 (size_t, capacity)));

/** Awaitable: looks `host` up and races weft_connect() on up to 16 of its addresses, as RFC 8305
 * describes, with optional designated initialisers of ::weft_socket_options. IPv6 and IPv4 take
 * turns. The next attempt starts after 250 ms or when one fails, each but the last gets 5 seconds,
 * and the first connection wins. With a port in `source`, they run one at a time.
 *
 * Gives 0, the look-up's error, the cancellation error, or the error of the first address whose
 * family this machine can reach. Cancelling closes every attempt. */
#define weft_connect_host(socket, host, port, ...) \
    weft__connect_host(socket, host, port, WEFT__SOCKET_OPTIONS(__VA_ARGS__))

/** @cond */
WEFT__AWAITABLE(int, weft__connect_host,
                ((weft_socket *, socket), (const char *, host), (unsigned, port),
                 (weft_socket_options, options)));
/** @endcond */

WEFT__END_DECLS
