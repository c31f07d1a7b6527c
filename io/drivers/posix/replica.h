/* Replicas, which let several workers wait on one listener or datagram socket independently.
 *
 * A side's home serves every request that waits on the side, whichever worker submitted it. So each
 * event wakes only one thread, and if the home's worker is stuck, the monitor rescues the requests.
 * With rescue off, they would all be stuck too. In that case a request whose side is in use at
 * another home goes to a replica instead: a hidden handle for a duplicate of the descriptor, with
 * sides of its own.
 *
 * A handle and its replicas form a chain through `next_replica`, and closing one handle closes the
 * next. A forked child keeps no replica. */
#pragma once

#include "io/drivers/posix/state.h"

/* The caller holds no lock, and has not yet admitted the request. If the request should use a
 * replica, and one exists or can be made, this points the request and its operation at it. */
void weft__move_to_replica(struct weft__reactor *own, struct weft__request *request);
