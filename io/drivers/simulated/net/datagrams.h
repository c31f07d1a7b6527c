/* UDP sockets. */
#pragma once

#include "io/drivers/simulated/object.h"

int weft__sim_open_datagrams(struct weft__machine *machine, weft_io *io,
                             const struct weft__opening *opening);
