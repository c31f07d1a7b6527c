/* A client's connections.
 *
 * A client has an *origin* for each scheme, host and port in use. An origin has idle HTTP/1.1
 * connections, which one exchange at a time takes, and HTTP/2 connections, which exchanges share.
 * Each of the latter has a task. One more task, the *sweeper*, closes idle HTTP/1.1 connections,
 * and ends when there is no origin.
 *
 * The client's lock guards all of these, and is taken before any session's. Everything is counted:
 * an exchange, an origin and the sweeper each hold the client; a connection and a task that wants
 * one each hold their origin; and an exchange and a session's task each hold their connection. */
#pragma once

#include "http/http1/http1.h"
#include "http/http2/state.h"
#include "url.h"

#include <weft/http/client.h>

enum {
    ORIGIN_BUCKETS = 256
};

struct weft_http_client {
    /* These are constant. */
    weft_http_client_options options; /* with its defaults filled in */
    struct limits limits;
    bool owns_tls;

    pthread_mutex_t lock;
    unsigned holders, origin_count;
    bool is_released, has_sweeper;
    weft_notify released;
    struct origin *origins[ORIGIN_BUCKETS];
};

/* An exchange's hold on a connection. */
struct lease {
    struct pooled_connection *connection; /* or NULL */
    bool is_http2;
    bool is_reused; /* The connection is older than this lease, so the server may have closed it. */
    union {
        struct http1 http1;
        struct http2_stream http2;
    };
    struct output output; /* for HTTP/1.1 */
};

void weft__http_client_hold(weft_http_client *client);
void weft__http_client_drop(weft_http_client *client);

/* Makes a connection to the URL's origin the transport of `exchange`. Gives 0 or an error. */
async int weft__http_lease(weft_http_client *client, const struct url *url,
                           weft_http_exchange *exchange, struct lease *lease);

/* Ends a lease that has a connection. That returns to the pool if it can be used again. */
struct request_outcome weft__http_end_lease(struct lease *lease);
