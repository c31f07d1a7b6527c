/* The URLs that a client can request (RFC 3986 and RFC 9110, section 4.2). It does no I/O. */
#pragma once

#include "http/message/fields.h"

/* Its parts point into the text that was parsed. */
struct url {
    bool is_secure;
    struct slice authority; /* as it was written */
    struct slice host;      /* without an address's brackets */
    unsigned port;
    struct slice path, query; /* Either may be empty. The query has its `?`. */
};

bool weft__http_parse_url(const char *text, struct url *url);

bool weft__http_is_same_origin(const struct url *first, const struct url *second);

/* Writes the URL that `reference` means on the page `base`, with a terminator, to the empty text
 * `resolved`. That may still be no URL. Gives 0 or -ENOMEM. */
int weft__http_resolve_url(const struct url *base, const char *reference, struct text *resolved);
