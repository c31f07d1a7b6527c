/* One node of the cluster. A real process and a simulated host both run this. */
#pragma once

#include "wire.h"

/* Recovers the log in `directory`, and serves `listener` until it is cancelled or its disk fails.
 * Gives that error, or one of wal.h's. */
async int node_run(const struct cluster *cluster, unsigned id, const char *directory,
                   weft_socket listener);
