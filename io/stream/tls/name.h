/* Host names, in the one form in which TLS compares and sends them. These are pure functions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct weft__tls_name {
    char text[256];             /* in lower case, without a final dot, brackets or a zone */
    unsigned char address[16];  /* if the text is a numeric address */
    unsigned char address_size; /* 0, 4 or 16 */
};

/* Says whether the bytes are a name or a numeric address. If not, `*name` is empty. */
bool weft__tls_name_parse(struct weft__tls_name *name, const char *text, size_t length);

/* The same for the body of a client's server_name extension. */
bool weft__tls_name_from_extension(struct weft__tls_name *name, const unsigned char *body,
                                   size_t size);
