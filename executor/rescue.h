/* Standing in for stuck workers. Only the monitor's thread may call this. */
#pragma once

#include "executor/registry.h"

/* Finds the workers that are stuck, serves their timers and I/O, and gets another thread to take
 * their tasks. Gives the time within which it must be called again, or 0 if the alarm will do. */
int64_t weft__rescue(struct weft__registry *registry, int64_t now);
