/** @file
 * Awaiting signals, without a signal handler.
 */
#pragma once

#include <signal.h>
#include <weft/io.h>

WEFT__BEGIN_DECLS

/** A set of signals to await. Close it with weft_close(); the signals stay blocked. */
typedef struct weft_signals {
    weft_io io; /**< For calls that take any handle. */
} weft_signals;

/** Opens a set of the signal numbers that follow, and blocks them in the calling thread.
 *
 * A signal can be awaited only if every thread blocks it. The runtime's threads do, and a new
 * thread inherits its creator's mask, so call this from `main`, before starting threads of your
 * own. Signals must be sent to the process, as `kill` does and `raise` does not.
 *
 * Returns 0; `-EINVAL` for a number that is not a signal or cannot be caught; or the system's
 * error. */
#define weft_signals_open(signals, ...) weft__signals_open(signals, __VA_ARGS__, -1)

/** Awaitable: takes the next signal of the set, and gives its number. One that came earlier is not
 * missed, though repeats of a standard signal merge. Each goes to one waiter. */
WEFT__AWAITABLE(int, weft_signals_next, ((weft_signals, signals)));

/** @cond */
WEFT__API int weft__signals_open(weft_signals *signals, ...);
/** @endcond */

WEFT__END_DECLS
