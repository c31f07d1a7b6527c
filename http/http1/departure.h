/* Noticing that the client of an HTTP/1.1 exchange has left. */
#pragma once

#include "http1.h"

/* Gives 0 or the connection's error once it has, or else -ENOMEM or the cancellation error. */
async int weft__http1_await_departure(struct http1 *http1);
