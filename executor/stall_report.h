/* Telling the program of long polls. Only the monitor's thread may call this. */
#pragma once

#include "executor/registry.h"

/* At each look at a worker that a task holds. Calls `on_stall` once for each poll that it sees go
 * on for a further threshold. */
void weft__track_stall(struct weft__worker *worker, int64_t now);
