/* The operations that name a file by its path. */
#pragma once

#include "io/drivers/simulated/object.h"

/* It never gives MUST_WAIT. */
enum outcome weft__sim_attempt_on_path(struct weft__machine *machine,
                                       struct weft__operation *operation);

/* For Unix sockets. Each takes no time, and gives the file's number or a negative errno. */
int64_t weft__sim_find_file(struct weft__machine *machine, const char *path);
int64_t weft__sim_make_socket_file(struct weft__machine *machine, const char *path);
