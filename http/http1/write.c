/* Heads and chunks, as RFC 9112 frames them. */
#include "write.h"

#include "http/message/date.h"
#include "http/message/status.h"

enum {
    /* This is room for a start line without its target and the headers that are added here, or for
     * the lines around a chunk. */
    MARGIN = 224,
};

#define PUT(text, literal) text_put(text, literal, sizeof(literal) - 1)

/* A field takes two more bytes on the wire than in its list, where it takes at least three. */
static size_t wire_size(const struct text *fields)
{
    return fields->length * 2;
}

static inline void put_number(struct text *text, uint64_t number, unsigned base)
{
    char room[NUMBER_SIZE];
    struct slice digits = write_number(room, number, base);

    text_put(text, digits.data, digits.length);
}

static void put_fields(struct text *head, const struct text *fields)
{
    for (size_t at = 0; at < fields->length;) {
        struct slice name = slice_of(fields->data + at);
        struct slice value = slice_of(name.data + name.length + 1);

        text_put(head, name.data, name.length);
        PUT(head, ": ");
        text_put(head, value.data, value.length);
        PUT(head, "\r\n");
        at += name.length + value.length + 2;
    }
}

/* The probe for a client that has left may have sent the line's first byte. */
static void begin_status_line(struct text *head, struct http1 *http1)
{
    if (!http1->is_probed)
        PUT(head, "H");
    http1->is_probed = false;
}

static void put_status_line(struct text *head, struct http1 *http1)
{
    const weft_http_exchange *exchange = http1->transport.exchange;
    int status = exchange->status;

    begin_status_line(head, http1);
    if (status == 200) {
        PUT(head, "TTP/1.1 200 OK");
    } else {
        PUT(head, "TTP/1.1 ");
        put_number(head, (unsigned)status, 10);
        PUT(head, " ");
        text_put_string(head, weft__http_reason(status));
    }
    if (!exchange->outgoing.has_date) {
        PUT(head, "\r\nDate: ");
        text_put(head, weft__http_date_now(), DATE_LENGTH);
    }
    PUT(head, "\r\n");
}

static void put_request_line(struct text *head, const weft_http_exchange *exchange)
{
    text_put_string(head, exchange->method);
    PUT(head, " ");
    text_put_string(head, exchange->target.data);
    PUT(head, " HTTP/1.1\r\n");
}

/* Chooses how the body is delimited, and whether the connection outlives it. */
static void put_framing(struct text *head, struct http1 *http1)
{
    const weft_http_exchange *exchange = http1->transport.exchange;
    bool is_to_old_client = exchange->is_server && http1->parser.is_version_1_0;

    http1->says_close =
        exchange->outgoing.closes_connection ||
        (exchange->is_server && (!http1->parser.keeps_alive ||
                                 atomic_load_explicit(http1->is_stopping, memory_order_relaxed)));
    if (announces_length(exchange)) {
        PUT(head, "Content-Length: ");
        put_number(head, (uint64_t)exchange->outgoing.length, 10);
        PUT(head, "\r\n");
    } else if (exchange->outgoing.length == UNKNOWN_LENGTH && !omits_outgoing_body(exchange)) {
        http1->is_chunking = !is_to_old_client;
        http1->is_ended_by_close = is_to_old_client;
        http1->says_close |= is_to_old_client;
        if (http1->is_chunking)
            PUT(head, "Transfer-Encoding: chunked\r\n");
    }
    /* RFC 9110, section 10.1.4, asks for this, so that the next hop does not pass TE on. */
    if (!exchange->is_server && weft__http_fields_find(&exchange->outgoing.headers, "te"))
        PUT(head, "Connection: TE\r\n");
    if (exchange->is_server && exchange->status == 101)
        PUT(head, "Connection: Upgrade\r\n");
    else if (http1->says_close)
        PUT(head, "Connection: close\r\n");
    else if (is_to_old_client)
        PUT(head, "Connection: keep-alive\r\n");
}

static void put_head(struct text *head, struct http1 *http1)
{
    weft_http_exchange *exchange = http1->transport.exchange;

    if (exchange->is_server)
        put_status_line(head, http1);
    else
        put_request_line(head, exchange);
    put_fields(head, &exchange->outgoing.headers);
    put_framing(head, http1);
    PUT(head, "\r\n");
    exchange->outgoing.is_head_sent = true;
}

/* Queues all or nothing of: the head if that is due, `size` bytes of the body, and the end. */
static int queue(struct http1 *http1, const char *data, size_t size, bool is_last)
{
    const weft_http_exchange *exchange = http1->transport.exchange;
    const struct outgoing *outgoing = &exchange->outgoing;
    size_t room = MARGIN + size + (is_last ? wire_size(&outgoing->trailers) : 0);

    if (!outgoing->is_head_sent)
        room += wire_size(&outgoing->headers) + (exchange->is_server ? 0 : exchange->target.length);
    try(http1->write_failure ?: text_reserve(&http1->output->text, room));

    /* The compiler can keep a copy in registers, since no store of a byte can reach it. */
    struct text text = http1->output->text;

    if (!outgoing->is_head_sent)
        put_head(&text, http1);
    if (http1->is_chunking && size > 0) {
        put_number(&text, size, 16);
        PUT(&text, "\r\n");
    }
    text_put(&text, data, size);
    if (http1->is_chunking && size > 0)
        PUT(&text, "\r\n");
    if (http1->is_chunking && is_last) {
        PUT(&text, "0\r\n");
        put_fields(&text, &outgoing->trailers);
        PUT(&text, "\r\n");
    }
    http1->output->text.length = text.length;
    http1->is_output_done |= is_last;
    return 0;
}

int weft__http1_queue_head(struct http1 *http1)
{
    return queue(http1, "", 0, false);
}

int weft__http1_queue_end(struct http1 *http1, const char *data, size_t size)
{
    return http1->is_output_done ? 0 : queue(http1, data, size, true);
}

async int weft__http1_flush(struct http1 *http1)
{
    struct output *output = http1->output;

    try(http1->write_failure);
    /* After a cancellation TLS may still hold bytes that it has taken, so this sends even nothing.
     */
    while (output->text.length > 0) {
        size_t left = output->text.length - output->sent, sent = 0;
        weft_time timeout = http1->transport.exchange->limits->write_timeout;
        weft_time time_left = patience_begin_wait(&http1->patience, timeout);
        ssize_t status = await(weft_timeout(
            time_left,
            weft__http_transmit(http1->transport.wire, output->text.data + output->sent,
                                left < (size_t)2 * WRITE_PIECE ? left : WRITE_PIECE, &sent)));

        output->sent += sent;
        patience_end_wait(&http1->patience);
        if (status >= 0)
            patience_renew(&http1->patience);
        else
            patience_add_progress(&http1->patience, sent, WRITE_PIECE);
        /* A reset means to a reader that its input is cut short, so a writer gives another error.
         */
        if (status == -ECONNRESET)
            status = -EPIPE;
        if (status < 0 && status != -ENOMEM && !weft_cancelled())
            http1->write_failure = (int)status;
        try((int)status);
        if (output->sent == output->text.length) {
            text_free(&output->text);
            output->sent = 0;
        }
    }
    return 0;
}

async int weft__http1_invite_body(struct transport *transport)
{
    struct http1 *http1 = (struct http1 *)transport;
    struct text *text = &http1->output->text;

    try(await(weft_mutex_lock(&http1->write_lock)));
    defer {
        weft_mutex_unlock(&http1->write_lock);
    }
    if (transport->exchange->outgoing.is_head_sent)
        return 0;
    try(text_reserve(text, MARGIN));
    begin_status_line(text, http1);
    PUT(text, "TTP/1.1 100 Continue\r\n\r\n");
    return await(weft__http1_flush(http1));
}

async ssize_t weft__http1_send(struct transport *transport, const char *data, size_t size)
{
    struct http1 *http1 = (struct http1 *)transport;

    try(await(weft_mutex_lock(&http1->write_lock)));
    defer {
        note_progress(http1);
        weft_mutex_unlock(&http1->write_lock);
    }
    if (size == 0) {
        try(weft__http1_queue_head(http1));
        return await(weft__http1_flush(http1));
    }
    if (http1->output->text.length >= WRITE_PIECE)
        try(await(weft__http1_flush(http1)));
    if (size > WRITE_PIECE)
        size = WRITE_PIECE;
    return queue(http1, data, size, false) ?: (ssize_t)size;
}

async ssize_t weft__http1_end(struct transport *transport, const char *data, size_t size)
{
    struct http1 *http1 = (struct http1 *)transport;

    try(await(weft_mutex_lock(&http1->write_lock)));
    defer {
        weft_mutex_unlock(&http1->write_lock);
    }
    for (; size > WRITE_PIECE; data += WRITE_PIECE, size -= WRITE_PIECE) {
        try(queue(http1, data, WRITE_PIECE, false));
        try(await(weft__http1_flush(http1)));
    }
    try(weft__http1_queue_end(http1, data, size));
    return await(weft__http1_flush(http1));
}
