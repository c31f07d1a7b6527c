/* Replicas, which let several workers wait on one listener or datagram socket independently.
 *
 * A side's home serves every request that waits there, whichever worker submitted it. That wakes
 * only one thread for each event, and if the home is stuck, rescue moves the requests. Without
 * rescue they would all be stuck too. So there, a request whose side is in use at another home goes
 * to a replica instead: a hidden handle for a duplicate of the descriptor, with sides of its own.
 * A handle's replicas form a chain, and closing one handle closes the next. */
#pragma once

#include "io/drivers/posix/state.h"

/* With no lock held, before the request is admitted. Points it and its operation at a replica, if
 * it should use one and the system gives one. */
void weft__move_to_replica(struct weft__reactor *own, struct weft__request *request);
