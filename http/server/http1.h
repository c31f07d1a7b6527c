/* A server's side of HTTP/1.1. */
#pragma once

#include "server.h"

enum sequel {
    GO_ON,
    CLOSE,     /* in good order */
    BREAK_OFF, /* The client must not take what it has for a whole response. */
    SWITCH_TO_HTTP2,
};

/* Serves the requests that start in the connection's input, until none is left there. */
async enum sequel weft__http_serve_http1(struct connection *connection, bool is_first);
