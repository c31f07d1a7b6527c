/* A client's side of an exchange: sending, repeating and following redirects. */
#include "request.h"

#include "http/message/body.h"
#include "pool.h"

#include <stdlib.h>

enum {
    /* Each try may meet another connection that the server has just closed. */
    MOST_TRIES = 5,
    /* A server that ends each connection after some requests may leave the same one out again. */
    MOST_TRIES_WHEN_UNPROCESSED = 20,
    /* A socket's buffer takes this much, so the server need not read it before it answers. */
    SMALL_BODY = 16 * 1024,
    /* While a body is sent, the response may be buffered up to that body's size and this much. */
    EARLY_RESPONSE_MARGIN = 1024 * 1024,
};

struct client_request {
    weft_http_exchange exchange;
    weft_http_client *client;
    struct text url_text;
    struct url url; /* It points into `url_text`. */
    struct lease lease;
    bool has_begun, keeps_redirects;
};

static struct client_request *request_of(const weft_http_exchange *exchange)
{
    return exchange && !exchange->is_server ? (struct client_request *)exchange : NULL;
}

/* Takes `*text` over as the request's URL, whatever the result. */
static int take_url(struct client_request *request, struct text *text)
{
    struct text *target = &request->exchange.target;

    text_free(&request->url_text);
    request->url_text = *text;
    if (!weft__http_parse_url(text->data, &request->url))
        return -EINVAL;
    target->length = 0;
    try(text_reserve(target, request->url.path.length + request->url.query.length + sizeof "/"));
    text_put(target, "/", request->url.path.length == 0);
    text_put(target, request->url.path.data, request->url.path.length);
    text_put(target, request->url.query.data, request->url.query.length);
    text_put(target, "", 1);
    return 0;
}

int weft_http_request(weft_http_client *client, weft_http_exchange **exchange, const char *method,
                      const char *url)
{
    *exchange = NULL;
    if (!client || !method || !url || !weft__http_is_token(slice_of(method)) ||
        strcmp(method, "CONNECT") == 0)
        return -EINVAL;

    struct client_request *request = calloc(1, sizeof *request);
    struct text text = {0};

    if (!request)
        return -ENOMEM;
    weft__http_exchange_init(&request->exchange, &client->limits, false);
    weft__http_client_hold(request->client = client);
    request->keeps_redirects = client->options.no_redirects;

    int status = weft__http_set_method(&request->exchange, slice_of(method))
                     ? text_append(&text, url, strlen(url) + 1) ?: take_url(request, &text)
                     : -EINVAL;

    if (status < 0)
        weft_http_close(&request->exchange);
    else
        *exchange = &request->exchange;
    return status;
}

void weft__http_keep_redirects(weft_http_exchange *exchange)
{
    request_of(exchange)->keeps_redirects = true;
}

void weft_http_close(weft_http_exchange *exchange)
{
    struct client_request *request = request_of(exchange);

    if (!request)
        return;
    if (request->lease.connection)
        weft__http_end_lease(&request->lease);
    text_free(&request->url_text);
    weft__http_exchange_destroy(exchange);
    weft__http_client_drop(request->client);
    free(request);
}

const char *weft_http_url(const weft_http_exchange *exchange)
{
    const struct client_request *request = request_of(exchange);

    return request ? request->url_text.data : NULL;
}

static async int take_connection(struct client_request *request)
{
    struct text *headers = &request->exchange.outgoing.headers;

    if (!weft__http_fields_find(headers, "host"))
        try(weft__http_fields_add(headers, SLICE("Host"), request->url.authority));
    return await(
        weft__http_lease(request->client, &request->url, &request->exchange, &request->lease));
}

/* Gives the connection back, and makes the request as good as unsent. */
static struct request_outcome rewind_request(struct client_request *request)
{
    weft_http_exchange *exchange = &request->exchange;
    struct incoming *incoming = &exchange->incoming;
    struct request_outcome outcome = weft__http_end_lease(&request->lease);

    incoming->headers.length = incoming->trailers.length = 0;
    *incoming = nothing_incoming(incoming->headers, incoming->trailers);
    exchange->transport = NULL;
    exchange->outgoing.is_head_sent = false;
    return outcome;
}

/* A server that answers early may stop reading, and the failed write must not hide its answer. */
static async int send_body(struct transport *transport, struct slice body)
{
    ssize_t sent = await(weft_invoke(transport->methods->end, transport, body.data, body.length));

    return sent < 0 && sent != -EPIPE && sent != -ECONNRESET ? (int)sent : 0;
}

/* Ends only if the rest of the body is not wanted. A server that has accepted it may answer as it
 * reads, and would stop reading if nobody took that answer. */
static async int await_refusal(weft_http_exchange *exchange, size_t body_size)
{
    int status = try(await(weft__http_await_response(exchange)));
    weft_bytes buffered;

    if (status >= 300)
        return status;
    await(weft_stream_peek(weft_http_body(exchange), &buffered, body_size + EARLY_RESPONSE_MARGIN));
    return await(weft_sleep(WEFT_FOREVER));
}

static async int try_once(weft_http_exchange *exchange, struct slice body)
{
    int sent = -ENOMEM, refusal = -ECANCELED;

    set_whole_length(&exchange->outgoing, body.length);
    if (body.length <= SMALL_BODY)
        sent = await(send_body(exchange->transport, body));
    else
        try(await(weft_select_biased(WEFT_BRANCH(&sent, send_body(exchange->transport, body)),
                                     WEFT_BRANCH(&refusal, await_refusal(exchange, body.length)))));
    if (refusal != -ECANCELED)
        return refusal;
    return sent ?: await(weft__http_await_response(exchange));
}

/* RFC 9110, section 9.2.2, names the methods. */
static bool is_idempotent(const weft_http_exchange *exchange)
{
    static const char *const methods[] = {"GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"};

    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        if (strcmp(exchange->method, methods[i]) == 0)
            return true;
    }
    return weft__http_fields_find(&exchange->outgoing.headers, "idempotency-key") != NULL;
}

static async int send_with_repeats(struct client_request *request, struct slice body)
{
    for (int tries = 1;; tries++) {
        try(await(take_connection(request)));

        int status = await(try_once(&request->exchange, body));

        if (status >= 0)
            return status;

        bool was_reused = request->lease.is_reused;
        struct request_outcome outcome = rewind_request(request);

        bool may_repeat = outcome.is_unprocessed
                              ? tries < MOST_TRIES_WHEN_UNPROCESSED
                              : tries < MOST_TRIES && was_reused && outcome.is_unanswered_close &&
                                    is_idempotent(&request->exchange);

        if (status != -ECONNRESET || !may_repeat)
            return status;
    }
}

/* Nobody can list the headers that carry credentials, so this lists those that do not. */
static bool is_private(struct slice name, struct slice unused)
{
    static const char harmless[] = "accept,accept-encoding,accept-language,cache-control,range,"
                                   "if-range,user-agent,content-type,content-encoding,"
                                   "content-language";

    (void)unused;
    return !weft__http_list_has(SLICE(harmless), name);
}

/* Turns the request into the one that a redirect asks for. Gives 1 if it did, 0 if the response is
 * the final one, or an error. */
static int follow(struct client_request *request, struct slice *body, bool may_follow)
{
    weft_http_exchange *exchange = &request->exchange;
    struct outgoing *outgoing = &exchange->outgoing;
    const char *location = weft_http_header(exchange, "location");
    int status = exchange->status;
    struct text resolved = {0};
    struct url next;

    if (!location || request->keeps_redirects ||
        (status != 301 && status != 302 && status != 303 && status != 307 && status != 308))
        return 0;
    try(weft__http_resolve_url(&request->url, location, &resolved));

    bool is_followed =
        weft__http_parse_url(resolved.data, &next) && (next.is_secure || !request->url.is_secure);

    if (!is_followed || !may_follow) {
        text_free(&resolved);
        return is_followed ? -ELOOP : 0;
    }
    rewind_request(request);
    if (!weft__http_is_same_origin(&request->url, &next)) {
        weft__http_fields_remove_if(&outgoing->headers, is_private, SLICE(""));
        outgoing->trailers.length = 0;
    }
    if (status == 303 ? !exchange->is_head_request
                      : status < 303 && strcmp(exchange->method, "POST") == 0) {
        weft__http_set_method(exchange, SLICE("GET"));
        weft__http_fields_remove_if(&outgoing->headers, slice_starts_with, SLICE("content-"));
        outgoing->trailers.length = body->length = 0;
    }
    return take_url(request, &resolved) ?: 1;
}

static int begin(weft_http_exchange *exchange)
{
    struct client_request *request = request_of(exchange);

    if (!request)
        return -EINVAL;
    if (request->has_begun)
        return -EALREADY;
    request->has_begun = true;
    return 0;
}

async int weft_http_send(weft_http_exchange *exchange, const void *data, size_t size)
{
    struct client_request *request = request_of(exchange);
    struct slice body = {data ?: "", size};

    try(data || size == 0 ? begin(exchange) : -EINVAL);
    exchange->outgoing.is_whole = true;
    for (uint32_t redirects = 0;; redirects++) {
        int status = try(await(send_with_repeats(request, body)));

        if (try(follow(request, &body, redirects < request->client->options.redirect_limit)) == 0)
            return status;
    }
}

async int weft_http_get(weft_http_client *client, weft_http_exchange **exchange, const char *url)
{
    int status = -ENOMEM;

    try(weft_http_request(client, exchange, "GET", url));
    defer {
        if (status < 0) {
            weft_http_close(*exchange);
            *exchange = NULL;
        }
    }
    return status = await(weft_http_send(*exchange, NULL, 0));
}

async int weft_http_open(weft_http_exchange *exchange)
{
    try(begin(exchange));
    try(await(take_connection(request_of(exchange))));
    return await(weft_http_send_head(exchange));
}

async int weft_http_response(weft_http_exchange *exchange)
{
    return request_of(exchange) ? await(weft__http_await_response(exchange)) : -EINVAL;
}
