/* The bodies of an exchange, as a stream over its transport. */
#pragma once

#include "exchange.h"

/* Waits for a client's response, and gives its status. */
async int weft__http_await_response(weft_http_exchange *exchange);
