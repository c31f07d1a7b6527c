/** @file
 * Restarting a server without losing a request: socket activation, and handing sockets to a
 * successor. Both pass sockets as systemd does, from descriptor 3 on, with `LISTEN_FDS`,
 * `LISTEN_PID` and `LISTEN_FDNAMES`.
 */
#pragma once

#include <weft/process.h>
#include <weft/socket.h>

WEFT__BEGIN_DECLS

/** A socket that passes from one process to another. */
typedef struct weft_named_socket {
    weft_socket socket; /**< A listener, a datagram socket or a connection. */
    char name[256];     /**< Printable ASCII without a colon. One that has none is `unknown`. */
} weft_named_socket;

/** Takes the sockets that this process was started with, as weft_socket_adopt() would, and returns
 * how many entries it filled in: 0 if there are none, or they were meant for another process. Entry
 * *i* is descriptor 3 + *i*. If that is no socket, its handle is empty and it stays the caller's.
 * Each becomes close-on-exec and the variables are unset, so no child gets them by accident.
 *
 * `*predecessor` receives what weft_successor_ready() needs, and is empty unless
 * weft_successor_spawn() started this process. A program that passes NULL cannot be a successor.
 *
 * Returns `-ENOBUFS` if there are more than `capacity`, `-EINVAL` if a variable is malformed, or
 * `-EBADF` if a descriptor is not open; these take nothing. After any other error of the system's,
 * what it had taken is closed. It changes the environment, so call it before starting a thread. */
WEFT__API int weft_activation_take(weft_named_socket *sockets, size_t capacity,
                                   weft_socket *predecessor);

/** Awaitable: tells the predecessor that this process is about to serve, and closes the handle.
 * Gives 0, also for an empty handle. After an error, such as `-EPIPE` if the predecessor has given
 * up or ended, or a cancellation, the predecessor has not been told, so exit without accepting. */
WEFT__AWAITABLE(int, weft_successor_ready, ((weft_socket, predecessor)));

/** Awaitable: like weft_process_spawn(), but passes `count` sockets on, and waits until the child
 * has called weft_successor_ready(). The sockets stay the caller's too, so go on accepting
 * meanwhile. After 0, detach the process, close the sockets and finish the work in hand.
 *
 * Gives a spawn's errors; `-ECHILD` if the child ends or declines before it is ready; `-EBADF`; or
 * `-EINVAL` for a malformed name or with the option `descriptors`. After an error or a cancellation
 * the child is gone, and was never told that it may serve. */
#define weft_successor_spawn(process, arguments, sockets, count, ...)          \
    weft__successor_spawn(process, WEFT__ARGUMENTS(arguments), sockets, count, \
                          ((weft_process_options){__VA_ARGS__}))

/** @cond */
WEFT__AWAITABLE(int, weft__successor_spawn,
                ((weft_process *, process), (const char *const *, arguments),
                 (const weft_named_socket *, sockets), (size_t, count),
                 (weft_process_options, options)));
/** @endcond */

WEFT__END_DECLS
