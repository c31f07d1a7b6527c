/* Standing in for stuck workers. Only the monitor's thread may call this. */
#pragma once

#include "executor/registry.h"

/* Finds the workers that are stuck, serves their timers and I/O, and gets another thread to take
 * their tasks. Says whether it must be called again soon. */
bool weft__rescue(struct weft__registry *registry, int64_t now);
