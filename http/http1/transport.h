/* HTTP/1.1 as the transport of an exchange. */
#pragma once

#include "http1.h"

extern const struct transport_methods weft__http1_methods;

/* Makes `http1` the transport of `exchange`. */
void weft__http1_attach(struct http1 *http1, weft_http_exchange *exchange, struct wire *wire,
                        struct output *output);

/* Gives the exchange's transport if that is HTTP/1.1, and otherwise NULL. */
static inline struct http1 *http1_of_exchange(const weft_http_exchange *exchange)
{
    struct transport *transport = exchange->transport;

    return transport && transport->methods == &weft__http1_methods ? (struct http1 *)transport
                                                                   : NULL;
}
