/* A request's life, and the checks that it passes in every version of HTTP. */
#include "request.h"

#include "pattern.h"

void weft__http_request_init(struct request *request, const struct service *service)
{
    weft__http_exchange_init(&request->exchange, &service->limits, true);
    request->service = service;
    request->route = NULL;
    request->decoded = TEXT_IN(request->decoded_storage);
    request->content = TEXT_IN(request->content_storage);
}

void weft__http_request_destroy(struct request *request)
{
    text_free(&request->decoded);
    text_free(&request->content);
    weft__http_exchange_destroy(&request->exchange);
}

/* The target's own authority overrides Host (RFC 9112, section 3.2.2). Gives 0 or a status. */
static int adopt_absolute_form(weft_http_exchange *exchange)
{
    struct text *text = &exchange->target, *headers = &exchange->incoming.headers;
    struct slice rest = {text->data, text->length - 1}, authority;

    if (!weft__http_split_absolute(&rest, &authority) || authority.length == 0 ||
        !weft__http_is_authority(authority))
        return 400;
    weft__http_fields_remove(headers, SLICE("host"));
    if (weft__http_fields_add(headers, SLICE("Host"), authority) < 0)
        return 503;
    text->length = 0;
    if (rest.data[0] != '/')
        text_put(text, "/", 1);
    memmove(text->data + text->length, rest.data, rest.length + 1);
    text->length += rest.length + 1;
    return 0;
}

static int check_target(struct request *request)
{
    weft_http_exchange *exchange = &request->exchange;
    const struct incoming *incoming = &exchange->incoming;
    const struct text *text = &exchange->target;

    if (incoming->host_start &&
        !weft__http_is_authority(slice_of(incoming->headers.data + incoming->host_start)))
        return 400;
    if (text->length == 0 || text->data[0] != '/') {
        if (text->length == 0 || strcmp(exchange->method, "CONNECT") == 0)
            return 501;
        if (strcmp(text->data, "*") == 0)
            return strcmp(exchange->method, "OPTIONS") == 0 ? 204 : 400;

        int status = adopt_absolute_form(exchange);

        if (status != 0)
            return status;
    }

    struct slice target = {text->data, text->length - 1};

    if (!weft__http_is_escaped(target))
        return 400;

    int status = weft__http_decode_target(target, &request->decoded, &request->target);

    if (status < 0)
        return status == -ENOMEM ? 503 : 400;
    return is_ambiguous(&request->target) && !request->service->options.allow_ambiguous_paths ? 400
                                                                                              : 0;
}

static void set_body_limits(struct request *request)
{
    struct incoming *incoming = &request->exchange.incoming;
    uint64_t limit = 0;
    weft_time timeout = 0;

    for (const weft_http_route *route = request->service->routes; route->pattern; route++) {
        if ((route->body_limit || route->body_timeout) &&
            weft__http_matches_method(route->pattern, request->exchange.method) &&
            weft__http_matches_path(route->pattern, &request->target)) {
            limit = limit ?: route->body_limit;
            timeout = timeout ?: route->body_timeout;
        }
    }
    incoming->limit = limit ?: incoming->limit;
    incoming->timeout = timeout ?: incoming->timeout;
}

static bool is_past_limit(const struct incoming *incoming)
{
    return (incoming->length == UNKNOWN_LENGTH ? incoming->received : (uint64_t)incoming->length) >
           incoming->limit;
}

int weft_http_set_body_limit(weft_http_exchange *exchange, uint64_t limit)
{
    struct incoming *incoming = &exchange->incoming;

    if (!exchange->is_server)
        return -EINVAL;
    incoming->limit = limit;
    if (!is_past_limit(incoming))
        return 0;
    exchange->refusal = 413;
    return incoming->failure = -EMSGSIZE;
}

weft_token *weft_http_stop_token(const weft_http_exchange *exchange)
{
    const struct request *request = request_of(exchange);

    return request ? request->service->stopping : NULL;
}

static int check_expectation(weft_http_exchange *exchange)
{
    struct incoming *incoming = &exchange->incoming;

    if (strcmp(incoming->version, "HTTP/1.0") == 0)
        return 0;
    incoming->awaits_invitation = incoming->length != 0;
    return slice_is(slice_of(weft__http_fields_find(&incoming->headers, "expect")),
                    SLICE("100-continue"))
               ? 0
               : 417;
}

int weft__http_admit(struct request *request)
{
    weft_http_exchange *exchange = &request->exchange;
    struct incoming *incoming = &exchange->incoming;
    int status = exchange->refusal;

    incoming->limit = request->service->options.body_limit;
    incoming->timeout = request->service->options.body_timeout;
    if (status == 0 && incoming->has_expectation)
        status = check_expectation(exchange);
    if (status != 0 || (status = check_target(request)) != 0)
        return status;
    if (incoming->length == 0)
        return 0;
    set_body_limits(request);
    return is_past_limit(incoming) ? 413 : 0;
}
