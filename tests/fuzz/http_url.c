/* An accepted URL is safe to put in a request, and a reference leaves its origin only if it names
 * another. An input is a reference, and optionally a line feed and a base. */
#include "target.h"

#include "http/client/url.h"

#include <ctype.h>

static bool lacks(struct slice slice, const char *bytes)
{
    for (size_t i = 0; i < slice.length; i++) {
        if (!isgraph((unsigned char)slice.data[i]) || strchr(bytes, slice.data[i]))
            return false;
    }
    return true;
}

static bool parse(const char *text, struct url *url)
{
    if (!weft__http_parse_url(text, url))
        return false;

    const char *end = url->query.data + url->query.length;

    HOLDS(strncasecmp(text, url->is_secure ? "https://" : "http://", 7U + url->is_secure) == 0);
    HOLDS(url->authority.data == text + 7 + url->is_secure && lacks(url->authority, "/?#@\\"));
    HOLDS(url->host.length > 0 && url->host.length <= 255 && lacks(url->host, "[]%"));
    HOLDS(url->port > 0 && url->port <= UINT16_MAX);
    HOLDS(url->path.data == url->authority.data + url->authority.length && lacks(url->path, "?#"));
    HOLDS(url->path.length == 0 || url->path.data[0] == '/');
    HOLDS(url->query.data == url->path.data + url->path.length && lacks(url->query, "#"));
    HOLDS(*end == '\0' || *end == '#');
    HOLDS(weft__http_is_same_origin(url, url));
    return true;
}

static void resolve(const struct url *base, const char *reference, struct text *resolved)
{
    HOLDS(weft__http_resolve_url(base, reference, resolved) == 0);
    HOLDS(resolved->length <= resolved->capacity && strlen(resolved->data) + 1 == resolved->length);
    HOLDS(lacks(slice_of(resolved->data), "#"));
}

static bool has_dot_segment(struct slice path)
{
    char *closed = NULL;

    HOLDS(asprintf(&closed, "%.*s/", (int)path.length, path.data) > 0);

    bool has_one = strstr(closed, "/./") || strstr(closed, "/../");

    free(closed);
    return has_one;
}

static void check_reference(const struct url *base, const char *reference)
{
    bool is_relative = reference[strcspn(reference, ":/?#")] != ':' && strncmp(reference, "//", 2);
    struct text resolved = {0}, again = {0};
    struct url url;

    resolve(base, reference, &resolved);
    if (parse(resolved.data, &url)) {
        HOLDS(!is_relative || weft__http_is_same_origin(base, &url));
        HOLDS(!has_dot_segment(url.path));
        resolve(base, resolved.data, &again);
        HOLDS(strcmp(again.data, resolved.data) == 0);
    } else {
        HOLDS(!is_relative);
    }
    text_free(&resolved);
    text_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *feed = strchr(text, '\n');
    char *reference = strndup(text, strcspn(text, "\n"));
    struct url base;

    if (parse(feed ? feed + 1 : "http://a/b/c/d;p?q", &base))
        check_reference(&base, reference);
    free(reference);
    free(text);
    return 0;
}
