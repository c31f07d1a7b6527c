/* The operations that move bytes into and out of a connection's end. */
#pragma once

#include "io/drivers/simulated/net/connection.h"

enum outcome weft__sim_receive(struct end *end, struct weft__operation *operation);
enum outcome weft__sim_send(struct end *end, struct weft__operation *operation);
enum outcome weft__sim_splice(struct end *from, struct end *to, struct weft__operation *operation);
enum outcome weft__sim_send_file(struct end *end, struct object *file,
                                 struct weft__operation *operation);
