/** @file
 * Awaiting signals. A subscription works from anywhere, by way of a handler. A set needs no
 * handler, but must be opened early. Use only one of the two for any one signal.
 */
#pragma once

#include <signal.h>
#include <weft/io.h>

WEFT__BEGIN_DECLS

/** A subscription or a set. Close it with weft_close(). */
typedef struct weft_signals {
    weft_io io; /**< For calls that take any handle. */
} weft_signals;

/** Subscribes to the signal numbers that follow. Each subscription gets every one that comes from
 * now on, whichever threads block it. Any thread, at any time.
 *
 * A signal's first subscription installs a handler, with `SA_RESTART`, and closing its last puts
 * back the disposition from before. So does a fork, in the child, where the handle gives `-EBADF`.
 *
 * Returns 0; `-EINVAL` for a number that is not a signal, cannot be caught, or is `SIGSEGV`,
 * `SIGBUS`, `SIGFPE` or `SIGILL`; or the system's error. */
#define weft_signals_subscribe(signals, ...) weft__signals_subscribe(signals, __VA_ARGS__, -1)

/** Opens a set of the signal numbers that follow, and blocks them in the calling thread. They stay
 * blocked after it is closed.
 *
 * A signal can be awaited only if every thread blocks it. The runtime's threads do, and a new
 * thread inherits its creator's mask, so call this from `main`, before starting threads of your
 * own. Signals must be sent to the process, as `kill` does and `raise` does not.
 *
 * Returns 0; `-EINVAL` for a number that is not a signal or cannot be caught; or the system's
 * error. */
#define weft_signals_open(signals, ...) weft__signals_open(signals, __VA_ARGS__, -1)

/** Awaitable: takes the next signal, and gives its number. One that came earlier is not missed,
 * though the kernel merges the repeats of a standard signal that is still pending. If several tasks
 * wait on one handle, each signal goes to one of them. Cancelling loses none. */
WEFT__AWAITABLE(int, weft_signals_next, ((weft_signals, signals)));

/** @cond */
WEFT__API int weft__signals_open(weft_signals *signals, ...);
WEFT__API int weft__signals_subscribe(weft_signals *signals, ...);
/** @endcond */

WEFT__END_DECLS
