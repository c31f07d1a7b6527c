/* Telling the program of long polls. Only the monitor's thread may call this. */
#pragma once

#include "executor/registry.h"

/* The monitor calls this at each scan that finds a task holding the worker. It calls `on_stall`
 * once for each poll that it sees last a further threshold. */
void weft__track_stall(struct weft__worker *worker, int64_t now);
