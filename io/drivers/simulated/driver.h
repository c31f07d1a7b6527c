/* The simulated driver's side of the seam. world.h says how the driver works. */
#pragma once

#include "io/drivers/simulated/world.h"

/* Makes it the driver of a runtime that is to be the machine's program. */
void weft__sim_choose(struct weft__backend *backend, struct weft__machine *machine);
