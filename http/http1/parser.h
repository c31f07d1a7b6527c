/* Reading one HTTP/1.1 message into an exchange, with llhttp. It does no I/O. */
#pragma once

#include "http/message/exchange.h"

#include <llhttp.h>

struct http1_parser {
    llhttp_t library;
    weft_http_exchange *exchange;

    /* The bytes since the message's start or the body's latest byte. The head's limit bounds them,
     * and so also interim responses, chunk extensions and trailers. */
    size_t overhead;
    uint32_t last_bytes; /* The latest is the lowest. */
    size_t field_count;
    size_t name_start, value_start; /* of the field that is arriving, in its list */
    unsigned host_count, coding_count;
    bool is_only_chunked;

    char *sink; /* where the body goes, or NULL to drop it */
    size_t sunk;

    int failure;
    bool has_preface; /* The failure is that it has just taken HTTP/2's preface. */
    bool has_head, is_complete;
    bool keeps_alive, is_version_1_0; /* These are constant once it has the head. */
};

void weft__http1_parser_init(struct http1_parser *parser, weft_http_exchange *exchange);

/* Gives how many bytes it took. It stops at the end of the head, and at the end of the message.
 * Gives -EBADMSG, -EMSGSIZE or -ENOMEM, for good, and for a head it then sets the refusal. */
ssize_t weft__http1_parse(struct http1_parser *parser, const char *data, size_t size);

/* Tells it that the input has ended. Gives 0 if that completes the message, or -ECONNRESET. */
int weft__http1_parse_end(struct http1_parser *parser);
