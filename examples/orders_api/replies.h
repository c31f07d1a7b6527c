/* Replies in JSON. Every error is `{"error": "what went wrong"}`. */
#pragma once

#include <weft/plain.h>

#include <jansson.h>
#include <weft/http.h>

/* Takes over `value`. NULL, which jansson gives when it has no memory, makes `-ENOMEM`. */
int reply_with_json(weft_http_exchange *exchange, int status, json_t *value);

int reply_with_error(weft_http_exchange *exchange, int status, const char *message);

/* Middleware that puts a handler's failure, or the router's 404 or 405, into that form. */
async int explain_failures(weft_http_exchange *exchange);
