/* llhttp's callbacks, and the rules of RFC 9112 that it leaves to its caller. */
#include "parser.h"

enum {
    CRLF_TWICE = 0x0d0a0d0a
};

static struct http1_parser *parser_of(llhttp_t *library)
{
    return (struct http1_parser *)library;
}

/* Gives what a callback returns to stop llhttp. */
static int refuse(struct http1_parser *parser, int error, int status)
{
    parser->failure = error;
    if (!parser->has_head)
        parser->exchange->refusal = status;
    return -1;
}

static int append(struct http1_parser *parser, struct text *text, const char *data, size_t size)
{
    /* The extra byte is for the terminator, so that adding it cannot fail. */
    if (text_reserve(text, size + 1) < 0)
        return refuse(parser, -ENOMEM, 503);
    text_put(text, data, size);
    return 0;
}

static struct text *arriving_fields(const struct http1_parser *parser)
{
    struct incoming *incoming = &parser->exchange->incoming;

    return parser->has_head ? &incoming->trailers : &incoming->headers;
}

static int on_target(llhttp_t *library, const char *data, size_t size)
{
    struct http1_parser *parser = parser_of(library);
    weft_http_exchange *exchange = parser->exchange;

    if (exchange->target.length + size > exchange->limits->target_size)
        return refuse(parser, -EMSGSIZE, 414);
    return append(parser, &exchange->target, data, size);
}

static int on_field_text(llhttp_t *library, const char *data, size_t size)
{
    return append(parser_of(library), arriving_fields(parser_of(library)), data, size);
}

static int on_name_end(llhttp_t *library)
{
    struct http1_parser *parser = parser_of(library);
    struct text *fields = arriving_fields(parser);

    if (fields->length == parser->name_start || is_blank(fields->data[fields->length - 1]))
        return refuse(parser, -EBADMSG, 400);
    if (++parser->field_count > parser->exchange->limits->field_count)
        return refuse(parser, -EMSGSIZE, 431);
    parser->value_start = fields->length + 1;
    return append(parser, fields, "", 1);
}

static void note_header(struct http1_parser *parser, struct slice name, struct slice value)
{
    if (slice_is(name, SLICE("host"))) {
        if (parser->host_count++ == 0)
            parser->exchange->incoming.host_start = parser->value_start;
    } else if (slice_is(name, SLICE("expect"))) {
        parser->exchange->incoming.has_expectation = true;
    } else if (slice_is(name, SLICE("transfer-encoding"))) {
        parser->is_only_chunked = parser->coding_count++ == 0 && slice_is(value, SLICE("chunked"));
    }
}

static int on_value_end(llhttp_t *library)
{
    struct http1_parser *parser = parser_of(library);
    struct text *fields = arriving_fields(parser);

    while (fields->length > parser->value_start && is_blank(fields->data[fields->length - 1]))
        fields->length--;
    if (!parser->has_head)
        note_header(parser,
                    (struct slice){fields->data + parser->name_start,
                                   parser->value_start - parser->name_start - 1},
                    (struct slice){fields->data + parser->value_start,
                                   fields->length - parser->value_start});
    text_put(fields, "", 1);
    parser->name_start = fields->length;
    return 0;
}

/* Gives the status that a request's framing earns, or 0. */
static int check_request(const struct http1_parser *parser)
{
    const llhttp_t *library = &parser->library;

    /* llhttp also knows the methods of RTSP, and then expects that protocol. */
    if (library->http_major != 1 || library->method >= HTTP_PRI)
        return library->http_major == 0 || library->http_major == 1 ? 400 : 505;
    if (parser->host_count > 1 || (parser->host_count == 0 && !parser->is_version_1_0))
        return 400;
    if (parser->coding_count == 0)
        return 0;
    if (parser->is_version_1_0 || !(library->flags & F_CHUNKED))
        return 400;
    return parser->is_only_chunked ? 0 : 501;
}

static int check_response(const struct http1_parser *parser)
{
    const llhttp_t *library = &parser->library;

    return library->http_major != 1 || library->status_code < 100 || library->status_code == 101 ||
                   (parser->coding_count > 0 &&
                    (!parser->is_only_chunked || !(library->flags & F_CHUNKED) ||
                     parser->is_version_1_0))
               ? 502
               : 0;
}

static int on_head_end(llhttp_t *library)
{
    struct http1_parser *parser = parser_of(library);
    weft_http_exchange *exchange = parser->exchange;
    struct incoming *incoming = &exchange->incoming;

    parser->is_version_1_0 = library->http_minor == 0;

    int refusal = exchange->is_server ? check_request(parser) : check_response(parser);

    if (refusal || ((library->flags & F_CONTENT_LENGTH) &&
                    (parser->coding_count > 0 || library->content_length >= INT64_MAX)))
        return refuse(parser, -EBADMSG, refusal ?: 400);
    if (library->flags & F_CONTENT_LENGTH)
        incoming->length = (int64_t)library->content_length;
    if (exchange->is_server) {
        exchange->method = llhttp_method_name(library->method);
        exchange->is_head_request = library->method == HTTP_HEAD;
        if (append(parser, &exchange->target, "", 1) < 0)
            return -1;
        if (incoming->length == UNKNOWN_LENGTH && parser->coding_count == 0)
            incoming->length = 0;
    } else {
        exchange->status = library->status_code;
        if (response_is_bodiless(exchange)) {
            library->flags |= F_SKIPBODY; /* Otherwise llhttp expects a body that a close ends. */
            incoming->length = 0;
        }
    }
    parser->keeps_alive = llhttp_should_keep_alive(library);
    parser->has_head = true;
    parser->is_complete = incoming->length == 0;
    parser->name_start = parser->field_count = 0;
    return HPE_PAUSED;
}

static int on_body(llhttp_t *library, const char *data, size_t size)
{
    struct http1_parser *parser = parser_of(library);

    if (parser->sink)
        memcpy(parser->sink + parser->sunk, data, size);
    parser->sunk += size;
    return 0;
}

static int on_message_end(llhttp_t *library)
{
    parser_of(library)->is_complete = true;
    return HPE_PAUSED;
}

static const llhttp_settings_t callbacks = {
    .on_url = on_target,
    .on_header_field = on_field_text,
    .on_header_field_complete = on_name_end,
    .on_header_value = on_field_text,
    .on_header_value_complete = on_value_end,
    .on_headers_complete = on_head_end,
    .on_body = on_body,
    .on_message_complete = on_message_end,
};

void weft__http1_parser_init(struct http1_parser *parser, weft_http_exchange *exchange)
{
    *parser = (struct http1_parser){.exchange = exchange};
    llhttp_init(&parser->library, exchange->is_server ? HTTP_REQUEST : HTTP_RESPONSE, &callbacks);
}

static void skip_interim_response(struct http1_parser *parser)
{
    size_t overhead = parser->overhead;

    parser->exchange->incoming.headers.length = 0;
    parser->exchange->incoming.length = UNKNOWN_LENGTH;
    weft__http1_parser_init(parser, parser->exchange);
    parser->overhead = overhead;
}

static void publish_head(struct http1_parser *parser)
{
    weft_http_exchange *exchange = parser->exchange;

    if (exchange->status < 200) {
        skip_interim_response(parser);
        return;
    }
    parser->overhead = 0;
    exchange->incoming.version = parser->is_version_1_0 ? "HTTP/1.0" : "HTTP/1.1";
}

/* llhttp 8 takes a bare LF for some line ends, and joins folded lines. A proxy in front may read
 * either differently, and so be made to pass a hidden request. */
static bool has_strict_lines(char before, const char *data, size_t size)
{
    const char *end = data + size;

    if (before == '\n' && is_blank(data[0]))
        return false;
    for (const char *at = data; at < end && (at = memchr(at, '\n', (size_t)(end - at))); at++) {
        if ((at > data ? at[-1] : before) != '\r' || (at + 1 < end && is_blank(at[1])))
            return false;
    }
    return true;
}

/* Checks the line ends among the bytes that llhttp has just taken. */
static bool check_lines(struct http1_parser *parser, bool had_head, const char *data, size_t size)
{
    if (!had_head) {
        bool is_strict = has_strict_lines((char)parser->last_bytes, data, size);

        parser->has_head &= is_strict;
        parser->last_bytes = (unsigned char)data[size - 1];
        return is_strict;
    }
    for (size_t i = size > 4 ? size - 4 : 0; i < size; i++)
        parser->last_bytes = parser->last_bytes << 8 | (unsigned char)data[i];
    return !parser->is_complete || parser->coding_count == 0 || parser->last_bytes == CRLF_TWICE;
}

ssize_t weft__http1_parse(struct http1_parser *parser, const char *data, size_t size)
{
    size_t room = parser->exchange->limits->head_size - parser->overhead;
    size_t sunk_before = parser->sunk;
    bool had_head = parser->has_head;

    if (parser->failure)
        return parser->failure;
    if (room == 0) {
        refuse(parser, -EMSGSIZE, 431);
        return parser->failure;
    }
    if (size > room)
        size = room;

    llhttp_errno_t outcome = llhttp_execute(&parser->library, data, size);

    if (outcome == HPE_PAUSED) {
        size = (size_t)(llhttp_get_error_pos(&parser->library) - data);
        if (!parser->is_complete)
            llhttp_resume(&parser->library);
    } else if (outcome == HPE_PAUSED_H2_UPGRADE) {
        parser->has_preface = true;
        refuse(parser, -EBADMSG, 505);
        return llhttp_get_error_pos(&parser->library) - data;
    } else if (outcome != HPE_OK) {
        if (!parser->failure)
            refuse(parser, -EBADMSG, 400);
        return parser->failure;
    }
    if (size > 0 && !check_lines(parser, had_head, data, size)) {
        parser->is_complete = false;
        refuse(parser, -EBADMSG, 400);
        return parser->failure;
    }
    parser->overhead = parser->sunk == sunk_before ? parser->overhead + size : 0;
    if (parser->has_head && !had_head)
        publish_head(parser);
    return (ssize_t)size;
}

int weft__http1_parse_end(struct http1_parser *parser)
{
    const weft_http_exchange *exchange = parser->exchange;

    /* Only a response with neither a length nor chunks ends with the connection. */
    if (exchange->is_server || !parser->has_head || parser->coding_count > 0 ||
        exchange->incoming.length != UNKNOWN_LENGTH)
        return -ECONNRESET;
    parser->is_complete = true;
    return 0;
}
