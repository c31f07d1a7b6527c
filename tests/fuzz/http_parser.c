/* However the bytes are cut, an HTTP/1.1 message is read the same. What is accepted keeps to the
 * limits, and has no byte that could end a line if a proxy sent it on. */
#include "target.h"

#include "http/http1/parser.h"

#include <ctype.h>
#include <errno.h>

/* An input is this, and then the rest of the message. */
struct header {
    uint8_t opening, step, head_room, target_size, field_count, is_head_request;
};

/* llhttp is not instrumented, so these lead the fuzzer to each part of a message. */
static const struct opening {
    bool is_request;
    const char *text;
} openings[] = {
    {true, ""},
    {true, "GET /"},
    {true, "GET / HTTP/1.0\r\n"},
    {true, "POST / HTTP/1.1\r\nHost: a\r\n"},
    {true, "POST / HTTP/1.1\r\nHost: a\r\nName:"},
    {true, "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"},
    {true, "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n"},
    {false, ""},
    {false, "HTTP/1.1 200 OK\r\n"},
    {false, "HTTP/1.1 103 Early Hints\r\n"},
    {false, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"},
};

struct reading {
    weft_http_exchange exchange;
    struct http1_parser parser;
    struct text body;
    size_t taken, head_size;
    int error;
};

static void feed(struct reading *reading, struct slice message, size_t step)
{
    struct http1_parser *parser = &reading->parser;

    while (!parser->is_complete && reading->taken < message.length) {
        size_t left = message.length - reading->taken, size = left < step ? left : step;
        size_t sunk = parser->sunk;
        bool had_head = parser->has_head;

        parser->sink = reading->body.data;

        ssize_t taken = weft__http1_parse(parser, message.data + reading->taken, size);

        HOLDS(parser->sunk - sunk <= (had_head ? size : 0));
        if (taken < 0) {
            HOLDS(taken == -EBADMSG || taken == -EMSGSIZE);
            HOLDS(weft__http1_parse(parser, "\r\n", 2) == taken);
            HOLDS(parser->has_head || reading->exchange.refusal >= 400);
            reading->error = (int)taken;
            return;
        }
        HOLDS(taken > 0 && (size_t)taken <= size);
        reading->taken += (size_t)taken;
        if (!had_head)
            reading->head_size = reading->taken;
    }
    if (!parser->is_complete)
        reading->error = weft__http1_parse_end(parser);
}

static void check_fields(const struct text *fields, size_t most_bytes, size_t most_fields)
{
    size_t count = 0, size = 0;

    EACH_FIELD(field, fields)
    {
        struct slice value = slice_of(field.value);

        HOLDS(weft__http_is_token(slice_of(field.name)));
        for (size_t i = 0; i < value.length; i++)
            HOLDS(value.data[i] == '\t' ||
                  ((uint8_t)value.data[i] >= ' ' && value.data[i] != 0x7f));
        HOLDS(weft__http_trim(value).length == value.length);
        size += strlen(field.name) + value.length + 2;
        count++;
    }
    HOLDS(size == fields->length && size <= most_bytes && count <= most_fields);
}

static void check_head(const struct reading *reading)
{
    const weft_http_exchange *exchange = &reading->exchange;
    const struct text *headers = &exchange->incoming.headers, *target = &exchange->target;

    HOLDS(reading->head_size <= exchange->limits->head_size);
    check_fields(headers, exchange->limits->head_size, exchange->limits->field_count);
    HOLDS(!weft__http_fields_find(headers, "Content-Length") ||
          !weft__http_fields_find(headers, "Transfer-Encoding"));
    if (!exchange->is_server) {
        HOLDS(exchange->status >= 200 && exchange->status <= 999);
        return;
    }
    HOLDS(reading->parser.is_version_1_0 || weft__http_fields_find(headers, "Host"));
    HOLDS(target->length > 1 && target->length - 1 <= exchange->limits->target_size);
    for (size_t i = 0; i + 1 < target->length; i++)
        HOLDS((uint8_t)target->data[i] > ' ' && target->data[i] != 0x7f);
}

/* Takes a line, which only CRLF may end, and gives its length without that. */
static size_t take_line(const char **at, const char *end)
{
    const char *start = *at, *stop = start;

    while (stop < end && *stop != '\r' && *stop != '\n')
        stop++;
    HOLDS(end - stop >= 2 && memcmp(stop, "\r\n", 2) == 0);
    *at = stop + 2;
    return (size_t)(stop - start);
}

/* A strict reader must find the same lines and chunks, or a proxy could be made to disagree. */
static void check_framing(const struct reading *reading, const char *at)
{
    const char *body = at + reading->head_size, *end = at + reading->taken;
    size_t total = 0;

    /* There may be interim heads. llhttp skips any CR and LF before each head. */
    while (at < body) {
        while (at < body && (*at == '\r' || *at == '\n'))
            at++;
        while (take_line(&at, body) > 0)
            ;
    }
    if (reading->parser.coding_count == 0 || reading->exchange.incoming.length == 0)
        return;
    for (;;) {
        const char *line = at;

        HOLDS(take_line(&at, end) > 0 && isxdigit((unsigned char)*line));

        size_t size = strtoul(line, NULL, 16);

        if (size == 0)
            break;
        HOLDS(size <= (size_t)(end - at));
        at += size;
        total += size;
        HOLDS(take_line(&at, end) == 0);
    }
    while (take_line(&at, end) > 0)
        ;
    HOLDS(at == end && total == reading->body.length);
}

/* The texts start with no storage, so that ASan sees a write past any of them. */
static void read_message(struct reading *reading, struct slice message, size_t step)
{
    weft_http_exchange *exchange = &reading->exchange;

    exchange->status = exchange->is_server ? 200 : 0;
    exchange->incoming.length = UNKNOWN_LENGTH;
    weft__http1_parser_init(&reading->parser, exchange);
    HOLDS(text_reserve(&reading->body, message.length) == 0);
    feed(reading, message, step);
    reading->body.length = reading->parser.sunk;
    if (reading->parser.has_head)
        check_head(reading);
    if (reading->error)
        return;
    check_framing(reading, message.data);
    check_fields(&exchange->incoming.trailers, 2 * exchange->limits->head_size,
                 exchange->limits->field_count);
    HOLDS(exchange->incoming.length == UNKNOWN_LENGTH ||
          (size_t)exchange->incoming.length == reading->parser.sunk);
}

static bool is_same(const struct text *text, const struct text *other)
{
    return text->length == other->length &&
           (text->length == 0 || memcmp(text->data, other->data, text->length) == 0);
}

/* The parser does not count the framing that comes in one piece with bytes of the body. So chunk
 * extensions and trailers pass under the head's limit, fail past twice that, and between those may
 * do either. */
static bool has_much_framing(const struct reading *reading)
{
    size_t framing = reading->taken - reading->head_size;

    return reading->error == -EMSGSIZE && framing >= reading->exchange.limits->head_size;
}

static void compare(const struct reading *whole, const struct reading *cut)
{
    const weft_http_exchange *first = &whole->exchange, *second = &cut->exchange;

    HOLDS(whole->parser.has_head == cut->parser.has_head);
    if (whole->parser.has_head) {
        HOLDS(whole->head_size == cut->head_size && first->status == second->status);
        HOLDS(first->method == second->method && is_same(&first->target, &second->target));
        HOLDS(is_same(&first->incoming.headers, &second->incoming.headers));
        HOLDS(first->incoming.length == second->incoming.length);
        HOLDS(whole->parser.keeps_alive == cut->parser.keeps_alive);
    }
    if (whole->parser.has_head && (has_much_framing(whole) || has_much_framing(cut)))
        return;
    /* If a message is both too large and malformed, the cutting decides which is seen first. */
    HOLDS(!whole->error == !cut->error);
    HOLDS((whole->error == -ECONNRESET) == (cut->error == -ECONNRESET));
    if (whole->error)
        return;
    HOLDS(whole->taken == cut->taken && is_same(&whole->body, &cut->body));
    HOLDS(is_same(&first->incoming.trailers, &second->incoming.trailers));
}

static void free_reading(struct reading *reading)
{
    text_free(&reading->body);
    text_free(&reading->exchange.target);
    text_free(&reading->exchange.incoming.headers);
    text_free(&reading->exchange.incoming.trailers);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct header header;

    if (size < sizeof header)
        return 0;
    memcpy(&header, data, sizeof header);

    struct opening opening = openings[header.opening % (sizeof openings / sizeof *openings)];
    size_t start = strlen(opening.text), length = start + size - sizeof header;
    char *message = malloc(length ?: 1);
    struct limits limits = {.head_size = start + 1 + header.head_room,
                            .target_size = 1U + header.target_size,
                            .field_count = 2U + header.field_count};
    struct reading whole = {
        .exchange = {.limits = &limits,
                     .is_server = opening.is_request,
                     .is_head_request = !opening.is_request && header.is_head_request == 1}};
    struct reading cut = whole;

    memcpy(message, opening.text, start);
    memcpy(message + start, data + sizeof header, size - sizeof header);
    read_message(&whole, (struct slice){message, length}, SIZE_MAX);
    read_message(&cut, (struct slice){message, length}, 1U + header.step % 16);
    compare(&whole, &cut);
    free_reading(&whole);
    free_reading(&cut);
    free(message);
    return 0;
}
