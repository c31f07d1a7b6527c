/* A server's side of HTTP/2. */
#pragma once

#include "server.h"

/* Serves the connection to its end. `is_past_preface` says that the client's has been taken. */
async void weft__http_serve_http2(struct connection *connection, bool is_past_preface);
