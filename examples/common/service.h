/* What the HTTP examples share. */
#pragma once

#include "server.h"

#include <string.h>
#include <weft/http.h>

#define PLAIN_TEXT "text/plain"

static inline int reply_with_text(weft_http_exchange *exchange, const char *text)
{
    return weft_http_reply(exchange, 200, PLAIN_TEXT, text, strlen(text));
}

/* Reads a query parameter that must be a whole number, up to `most`. */
static inline bool read_query_number(const weft_http_exchange *exchange, const char *name,
                                     unsigned long most, unsigned long *number)
{
    const char *text = weft_http_query(exchange, name);

    return text && server_read_number(text, most, number);
}
