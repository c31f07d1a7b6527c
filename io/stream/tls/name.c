/* Bringing host names into their normal form. */
#include "io/stream/tls/name.h"

#include <arpa/inet.h>
#include <string.h>

/* RFC 6066 has a name sent in ASCII. To OpenSSL, an empty name matches any, a leading dot any
 * subdomain, and a star a certificate's wildcard. */
static bool copy_labels(char *to, const char *from, size_t length)
{
    char previous = '.';

    for (size_t i = 0; i < length; previous = from[i++]) {
        unsigned char byte = (unsigned char)from[i];

        if (byte <= ' ' || byte > '~' || byte == '*' || (byte == '.' && previous == '.'))
            return false;
        to[i] = (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
    }
    to[length] = '\0';
    return previous != '.';
}

/* A zone means something only on this machine, so no certificate has one. */
static bool take_ipv6(struct weft__tls_name *name)
{
    bool has_brackets = name->text[0] == '[' && name->text[strlen(name->text) - 1] == ']';
    const char *inside = has_brackets ? &name->text[1] : name->text;
    size_t length = strcspn(inside, has_brackets ? "%]" : "%");

    memmove(name->text, inside, length);
    name->text[length] = '\0';
    name->address_size = sizeof(struct in6_addr);
    return inet_pton(AF_INET6, name->text, name->address) == 1;
}

bool weft__tls_name_parse(struct weft__tls_name *name, const char *text, size_t length)
{
    *name = (struct weft__tls_name){0};
    if (length > 0 && text[length - 1] == '.')
        length--;

    bool is_valid = length < sizeof name->text && copy_labels(name->text, text, length);
    if (is_valid && inet_pton(AF_INET, name->text, name->address) == 1)
        name->address_size = sizeof(struct in_addr);
    /* One colon is probably a port, which then fails to match as any other wrong name does. */
    else if (is_valid && strchr(name->text, ':') != strrchr(name->text, ':'))
        is_valid = take_ipv6(name);
    if (!is_valid)
        *name = (struct weft__tls_name){0};
    return is_valid;
}

/* The body is a list's length, then one entry: the type host_name, a length and the name. OpenSSL
 * reads it too, but only after it has looked for a session to resume. */
bool weft__tls_name_from_extension(struct weft__tls_name *name, const unsigned char *body,
                                   size_t size)
{
    enum {
        HOST_NAME = 0,
        HEAD = 5
    };

    if (size >= HEAD && (size_t)(body[0] << 8 | body[1]) == size - 2 && body[2] == HOST_NAME &&
        (size_t)(body[3] << 8 | body[4]) == size - HEAD)
        return weft__tls_name_parse(name, (const char *)body + HEAD, size - HEAD);
    *name = (struct weft__tls_name){0};
    return false;
}
