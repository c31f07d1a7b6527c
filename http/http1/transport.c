/* The transport's table of methods. */
#include "transport.h"

#include "read.h"
#include "write.h"

const struct transport_methods weft__http1_methods = {
    .receive_response = WEFT_ASYNC_ADDRESS(transport_wait, weft__http1_receive_head),
    .receive = WEFT_ASYNC_ADDRESS(transport_receive, weft__http1_receive),
    .invite_body = WEFT_ASYNC_ADDRESS(transport_wait, weft__http1_invite_body),
    .send = WEFT_ASYNC_ADDRESS(transport_send, weft__http1_send),
    .end = WEFT_ASYNC_ADDRESS(transport_send, weft__http1_end),
};

void weft__http1_attach(struct http1 *http1, weft_http_exchange *exchange, struct wire *wire,
                        struct output *output)
{
    *http1 = (struct http1){.transport = {&weft__http1_methods, wire, exchange}, .output = output};
    weft__http1_parser_init(&http1->parser, exchange);
    exchange->transport = &http1->transport;
}
