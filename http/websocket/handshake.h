/* The server's side of the opening handshake (RFC 6455, section 4.2). */
#pragma once

#include "http/message/exchange.h"

#include <weft/http/websocket.h>

/* Checks the request and sets the head of the answer. `*protocol` is part of the options' list, or
 * empty. Gives 0, -ENOMEM, or -EPROTO after setting the exchange's refusal. */
int weft__websocket_prepare_answer(weft_http_exchange *exchange,
                                   const weft_websocket_options *options, struct slice *protocol);
