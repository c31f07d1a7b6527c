/* The passes over a server's connections. server.h says what they are for. */
#pragma once

#include "server.h"

/* Makes passes while there are connections, until it is cancelled. */
async void weft__http_keep_time(struct server *server);

/* Makes the passes of a stop, until no connection is left or the grace has run out. */
async void weft__http_drain(struct server *server);

void weft__http_cancel_connections(struct server *server);
