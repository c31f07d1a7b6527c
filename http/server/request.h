/* A server's side of an exchange. */
#pragma once

#include "http/message/exchange.h"
#include "target.h"

#include <weft/http/server.h>

/* What a server's requests have in common. It is constant while the server runs. */
struct service {
    const weft_http_route *routes;
    weft_http_server_options options; /* with its defaults filled in */
    struct limits limits;
    weft_token *stopping;
};

struct request {
    weft_http_exchange exchange;
    const struct service *service;
    const weft_http_route *route; /* the one that is running, or NULL */
    struct decoded_target target;
    struct text decoded; /* It holds `target`. */
    struct text content; /* the body of a reply */
    char decoded_storage[320], content_storage[384];
};

/* Gives NULL for a client's exchange. */
static inline struct request *request_of(const weft_http_exchange *exchange)
{
    return exchange->is_server ? (struct request *)exchange : NULL;
}

/* Readies a request that has no transport yet. */
void weft__http_request_init(struct request *request, const struct service *service);
void weft__http_request_destroy(struct request *request);

/* Checks a whole head, decodes its target and sets the body's limits. Gives 0 if the routes may see
 * the request, and otherwise the status that answers it. */
int weft__http_admit(struct request *request);
