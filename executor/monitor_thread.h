/* Starting and ending the monitor. Only the thread that owns the runtime calls these. */
#pragma once

#include "executor/registry.h"

/* Returns 0 or a negative errno. No worker has started yet. */
int weft__monitor_start(struct weft__registry *registry);

/* Ends the thread, once `stopping` is set; then, once the workers have ended, frees the rest. */
void weft__monitor_stop(struct weft__registry *registry);
void weft__monitor_destroy(struct weft__registry *registry);
