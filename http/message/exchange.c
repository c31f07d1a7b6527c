/* An exchange's life, and its heads as the user sees them. */
#include "exchange.h"

#include <stdarg.h>
#include <stdio.h>

void weft__http_exchange_init(weft_http_exchange *exchange, const struct limits *limits,
                              bool is_server)
{
    exchange->transport = NULL;
    exchange->limits = limits;
    exchange->is_server = is_server;
    exchange->method = "";
    exchange->target = TEXT_IN(exchange->target_storage);
    exchange->is_head_request = false;
    exchange->status = is_server ? 200 : 0;
    exchange->refusal = 0;
    exchange->incoming = nothing_incoming(TEXT_IN(exchange->incoming_storage), (struct text){0});
    exchange->outgoing =
        (struct outgoing){.headers = TEXT_IN(exchange->outgoing_storage), .length = UNKNOWN_LENGTH};
    atomic_init(&exchange->body_state, BODY_UNUSED);
}

void weft__http_exchange_destroy(weft_http_exchange *exchange)
{
    if (is_body_used(exchange))
        weft_stream_close(&exchange->body);
    text_free(&exchange->target);
    text_free(&exchange->incoming.headers);
    text_free(&exchange->incoming.trailers);
    text_free(&exchange->outgoing.headers);
    text_free(&exchange->outgoing.trailers);
}

bool weft__http_set_method(weft_http_exchange *exchange, struct slice method)
{
    if (method.length >= sizeof exchange->method_storage)
        return false;
    memcpy(exchange->method_storage, method.data, method.length);
    exchange->method_storage[method.length] = '\0';
    exchange->method = exchange->method_storage;
    exchange->is_head_request = strcmp(exchange->method, "HEAD") == 0;
    return true;
}

/* Until then a client's headers may be incomplete, and another task may be filling them. */
static bool has_head(const weft_http_exchange *exchange)
{
    return exchange->incoming.version != NULL;
}

const char *weft_http_header(const weft_http_exchange *exchange, const char *name)
{
    return has_head(exchange) ? weft__http_fields_find(&exchange->incoming.headers, name) : NULL;
}

bool weft_http_next_header(const weft_http_exchange *exchange, weft_http_field *field)
{
    return has_head(exchange) && weft__http_fields_next(&exchange->incoming.headers, field);
}

const char *weft_http_trailer(const weft_http_exchange *exchange, const char *name)
{
    const struct incoming *incoming = &exchange->incoming;

    return incoming->has_ended ? weft__http_fields_find(&incoming->trailers, name) : NULL;
}

bool weft_http_next_trailer(const weft_http_exchange *exchange, weft_http_field *field)
{
    const struct incoming *incoming = &exchange->incoming;

    return incoming->has_ended && weft__http_fields_next(&incoming->trailers, field);
}

static bool describes_connection(struct slice name, struct slice value)
{
    return slice_is(name, SLICE("connection")) || slice_is(name, SLICE("keep-alive")) ||
           slice_is(name, SLICE("proxy-connection")) ||
           slice_is(name, SLICE("transfer-encoding")) || slice_is(name, SLICE("upgrade")) ||
           (slice_is(name, SLICE("te")) && !slice_is(value, SLICE("trailers")));
}

static int promise_length(struct outgoing *outgoing, const char *value)
{
    int64_t length = value ? weft__http_read_number(weft__http_trim(slice_of(value))) : 0;

    if (length < 0 || length == INT64_MAX)
        return -EINVAL;
    outgoing->length = value ? length : UNKNOWN_LENGTH;
    return 0;
}

static int put_header(weft_http_exchange *exchange, const char *name_text, const char *value_text,
                      bool replaces)
{
    struct outgoing *outgoing = &exchange->outgoing;
    struct slice name = slice_of(name_text ?: "");
    struct slice value = weft__http_trim(slice_of(value_text ?: ""));

    if (!weft__http_is_token(name) || !weft__http_is_field_value(value))
        return -EINVAL;
    if (outgoing->is_head_sent)
        return -EALREADY;
    if (slice_is(name, SLICE("content-length")))
        return promise_length(outgoing, value_text);
    if (slice_is(name, SLICE("connection")))
        outgoing->closes_connection = weft__http_list_has(value, SLICE("close"));
    if (describes_connection(name, value))
        return 0;

    /* With the room in hand, a failure cannot come after the old value has gone. */
    try(text_reserve(&outgoing->headers, name.length + value.length + 2));
    if (slice_is(name, SLICE("date")))
        outgoing->has_date = value_text != NULL;
    if (replaces || slice_is(name, SLICE("host")))
        weft__http_fields_remove(&outgoing->headers, name);
    return value_text ? weft__http_fields_add(&outgoing->headers, name, value) : 0;
}

int weft_http_set_header(weft_http_exchange *exchange, const char *name, const char *value)
{
    return put_header(exchange, name, value, true);
}

int weft_http_set_headerf(weft_http_exchange *exchange, const char *name, const char *format, ...)
{
    char storage[128];
    struct text value = TEXT_IN(storage);
    int status = 0;

    for (bool is_whole = false; status == 0 && !is_whole;) {
        va_list arguments;

        va_start(arguments, format);
        int length = vsnprintf(value.data, value.capacity, format, arguments);
        va_end(arguments);
        is_whole = (size_t)length < value.capacity;
        status = length < 0 ? -errno : text_reserve(&value, (size_t)length + 1);
    }
    status = status ?: weft_http_set_header(exchange, name, value.data);
    text_free(&value);
    return status;
}

int weft_http_add_header(weft_http_exchange *exchange, const char *name, const char *value)
{
    return value ? put_header(exchange, name, value, false) : -EINVAL;
}

int weft_http_copy_headers(weft_http_exchange *to, const weft_http_exchange *from)
{
    for (weft_http_field field = {0}; weft_http_next_header(from, &field);) {
        struct slice name = slice_of(field.name);

        if (!slice_is(name, SLICE("connection")) && !slice_is(name, SLICE("expect")) &&
            !slice_starts_with(name, SLICE("proxy-")) &&
            !weft__http_fields_mention(&from->incoming.headers, SLICE("connection"), name))
            try(weft_http_add_header(to, field.name, field.value));
    }
    return 0;
}

int64_t weft_http_body_length(const weft_http_exchange *exchange)
{
    return has_head(exchange) ? exchange->incoming.length : UNKNOWN_LENGTH;
}

int weft_http_add_trailer(weft_http_exchange *exchange, const char *name, const char *value)
{
    if (!name || !value)
        return -EINVAL;

    struct slice key = slice_of(name), trimmed = weft__http_trim(slice_of(value));

    if (!weft__http_is_token(key) || !weft__http_is_field_value(trimmed) ||
        slice_is(key, SLICE("content-length")) || describes_connection(key, trimmed))
        return -EINVAL;
    if (exchange->outgoing.has_ended)
        return -EALREADY;
    return weft__http_fields_add(&exchange->outgoing.trailers, key, trimmed);
}

const char *weft_http_method(const weft_http_exchange *exchange)
{
    return exchange->method;
}

const char *weft_http_target(const weft_http_exchange *exchange)
{
    return exchange->target.data;
}

int weft_http_status(const weft_http_exchange *exchange)
{
    return has_head(exchange) ? exchange->status : 0;
}

const char *weft_http_version(const weft_http_exchange *exchange)
{
    return exchange->incoming.version;
}

weft_stream *weft_http_connection(const weft_http_exchange *exchange)
{
    return exchange->transport ? &exchange->transport->wire->stream : NULL;
}

int weft_http_peer_address(const weft_http_exchange *exchange, weft_address *address)
{
    const struct transport *transport = exchange->transport;

    return transport ? weft_socket_peer_address(socket_of(transport->wire), address) : -ENOTCONN;
}
