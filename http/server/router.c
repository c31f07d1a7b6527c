/* Running a request through the table of routes, and what a handler may ask about its target. */
#include "router.h"

#include "pattern.h"

static const weft_http_route *find_route(const struct request *request, const weft_http_route *from)
{
    for (const weft_http_route *route = from; route->pattern; route++) {
        if (weft__http_matches_method(route->pattern, request->exchange.method) &&
            weft__http_matches_path(route->pattern, &request->target))
            return route;
    }
    return NULL;
}

static int allow(struct text *allowed, struct slice method)
{
    if (weft__http_list_has((struct slice){allowed->data, allowed->length}, method))
        return 0;
    try(text_reserve(allowed, method.length + sizeof ", "));
    text_put(allowed, ", ", allowed->length > 0 ? 2 : 0);
    text_put(allowed, method.data, method.length);
    allowed->data[allowed->length] = '\0';
    return 0;
}

/* Lists the methods that have a route for the path. Gives 1 if the request's own is among them. */
static int list_methods(const struct request *request, struct text *allowed)
{
    for (const weft_http_route *route = request->service->routes; route->pattern; route++) {
        struct slice method = method_of_pattern(route->pattern);

        if (method.length == 0 || !weft__http_matches_path(route->pattern, &request->target))
            continue;
        if (weft__http_matches_method(route->pattern, request->exchange.method))
            return 1;
        try(allow(allowed, method));
        if (slice_is(method, SLICE("GET")))
            try(allow(allowed, SLICE("HEAD")));
    }
    return 0;
}

static async int refuse_unrouted(weft_http_exchange *exchange)
{
    char storage[128];
    struct text allowed = TEXT_IN(storage);
    int result = list_methods(request_of(exchange), &allowed);

    if (result == 0 && allowed.length > 0)
        result = weft_http_set_header(exchange, "Allow", allowed.data) ?: WEFT_HTTP_ERROR(405);
    else if (result >= 0)
        result = WEFT_HTTP_ERROR(404);
    text_free(&allowed);
    return result;
}

weft_http_handler weft__http_route(struct request *request)
{
    request->route = find_route(request, request->service->routes);
    return request->route ? request->route->handler
                          : WEFT_ASYNC_ADDRESS(weft_http_handler, refuse_unrouted);
}

async int weft_http_next(weft_http_exchange *exchange)
{
    struct request *request = request_of(exchange);

    if (!request)
        return -EINVAL;

    const weft_http_route *caller = request->route;
    const weft_http_route *route = find_route(request, caller + 1);

    if (!route)
        return await(refuse_unrouted(exchange));
    request->route = route;
    defer {
        request->route = caller;
    }
    return await(weft_invoke(route->handler, exchange));
}

void *weft_http_state(const weft_http_exchange *exchange)
{
    const struct request *request = request_of(exchange);

    return request ? request->route->state ?: request->service->options.state : NULL;
}

const char *weft_http_path(const weft_http_exchange *exchange)
{
    const struct request *request = request_of(exchange);

    return request ? request->target.path : NULL;
}

const char *weft_http_parameter(const weft_http_exchange *exchange, const char *name)
{
    const struct request *request = request_of(exchange);

    return request ? weft__http_find_parameter(request->route->pattern, &request->target, name)
                   : NULL;
}

bool weft_http_next_query(const weft_http_exchange *exchange, weft_http_field *field)
{
    const struct request *request = request_of(exchange);

    return request && weft__http_fields_next(&request->target.query, field);
}

const char *weft_http_query(const weft_http_exchange *exchange, const char *name)
{
    for (weft_http_field field = {0}; weft_http_next_query(exchange, &field);) {
        if (strcmp(field.name, name) == 0)
            return field.value;
    }
    return NULL;
}
