/* Listening and connecting, over TCP and over Unix sockets. */
#pragma once

#include "io/drivers/simulated/object.h"

int weft__sim_open_listener(struct weft__machine *machine, weft_io *io,
                            const struct weft__opening *opening);
int weft__sim_open_client(struct weft__machine *machine, weft_io *io,
                          const struct weft__opening *opening);
