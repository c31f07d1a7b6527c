/* How much of a connection's output its peer has. */
#pragma once

#include <stdint.h>

/* After a half-close, gives 1 if the peer has acknowledged everything, and 0 if not; or an error,
 * as for a socket that is not TCP. */
int weft__measure_delivery(int socket, uint64_t *acknowledged);
