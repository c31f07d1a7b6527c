/* A URL goes into a request as it is written, so any byte that could end the line is refused. */
#include "url.h"

#include <errno.h>

enum {
    LONGEST_HOST = 255
};

static bool is_visible(char byte)
{
    return byte > ' ' && byte < 0x7f;
}

static bool is_made_of(struct slice slice, const char *punctuation)
{
    for (size_t i = 0; i < slice.length; i++) {
        char byte = lower_case(slice.data[i]);

        if ((byte < 'a' || byte > 'z') && (byte < '0' || byte > '9') && !strchr(punctuation, byte))
            return false;
    }
    return slice.length > 0;
}

static bool parse_authority(struct url *url)
{
    const char *start = url->authority.data, *end = start + url->authority.length, *after;

    if (*start == '[') {
        if (!(after = memchr(start, ']', url->authority.length)))
            return false;
        url->host = (struct slice){start + 1, (size_t)(after++ - start) - 1};
    } else {
        after = memchr(start, ':', url->authority.length) ?: end;
        url->host = (struct slice){start, (size_t)(after - start)};
    }
    if (!is_made_of(url->host, *start == '[' ? ":." : "-._") || url->host.length > LONGEST_HOST ||
        (after < end && *after != ':'))
        return false;

    int64_t port =
        end - after > 1
            ? weft__http_read_number((struct slice){after + 1, (size_t)(end - after) - 1})
        : url->is_secure ? 443
                         : 80;

    url->port = (unsigned)port;
    return port > 0 && port <= UINT16_MAX;
}

bool weft__http_parse_url(const char *text, struct url *url)
{
    struct slice all = slice_of(text);

    for (size_t i = 0; i < all.length; i++) {
        if (!is_visible(text[i]))
            return false;
    }
    url->is_secure = slice_starts_with(all, SLICE("https://"));
    if (!url->is_secure && !slice_starts_with(all, SLICE("http://")))
        return false;
    text += strlen(url->is_secure ? "https://" : "http://");
    url->authority = (struct slice){text, strcspn(text, "/?#")};
    text += url->authority.length;
    url->path = (struct slice){text, strcspn(text, "?#")};
    text += url->path.length;
    url->query = (struct slice){text, strcspn(text, "#")};
    return parse_authority(url);
}

bool weft__http_is_same_origin(const struct url *first, const struct url *second)
{
    return first->is_secure == second->is_secure && first->port == second->port &&
           slice_is(first->host, second->host);
}

/* Servers do send spaces and UTF-8 in a Location, and browsers escape those. */
static void put_escaped(struct text *text, struct slice slice)
{
    for (size_t i = 0; i < slice.length; i++) {
        unsigned char byte = (unsigned char)slice.data[i];
        const char escape[] = {'%', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]};

        if (is_visible(slice.data[i]))
            text_put(text, &slice.data[i], 1);
        else
            text_put(text, escape, sizeof escape);
    }
}

/* Applies RFC 3986, section 5.2.4, to the path that runs from `start` to the end of the text. */
static void remove_dot_segments(struct text *text, size_t start)
{
    char *path = text->data + start;
    size_t length = text->length - start, kept = 0;

    for (size_t at = 0, size; at < length; at += size) {
        for (size = 1; at + size < length && path[at + size] != '/';)
            size++;

        bool is_parent = size == 3 && memcmp(path + at, "/..", 3) == 0;

        if (!is_parent && (size != 2 || path[at + 1] != '.')) {
            memmove(path + kept, path + at, size);
            kept += size;
            continue;
        }
        while (is_parent && kept > 0 && path[--kept] != '/')
            ;
        if (at + size == length)
            path[kept++] = '/';
    }
    text->length = start + kept;
}

static struct slice take_until(const char **text, const char *stops)
{
    struct slice taken = {*text, strcspn(*text, stops)};

    *text += taken.length;
    return taken;
}

int weft__http_resolve_url(const struct url *base, const char *reference, struct text *resolved)
{
    size_t scheme_length = strcspn(reference, ":/?#");
    bool has_scheme = reference[scheme_length] == ':';

    if (text_reserve(resolved, sizeof "https:///" + base->authority.length + base->path.length +
                                   base->query.length + 3 * strlen(reference)) < 0)
        return -ENOMEM;
    if (has_scheme) {
        put_escaped(resolved, (struct slice){reference, scheme_length + 1});
        reference += scheme_length + 1;
    } else {
        text_put_string(resolved, base->is_secure ? "https:" : "http:");
    }

    bool has_authority = strncmp(reference, "//", 2) == 0,
         is_relative = !has_scheme && !has_authority;

    if (has_authority) {
        reference += 2;
        text_put_string(resolved, "//");
        put_escaped(resolved, take_until(&reference, "/?#"));
    } else if (is_relative) {
        text_put_string(resolved, "//");
        text_put(resolved, base->authority.data, base->authority.length);
    }

    struct slice path = take_until(&reference, "?#"), query = take_until(&reference, "#");
    size_t path_start = resolved->length;

    if (is_relative && path.length == 0) {
        path = base->path;
        query = query.length > 0 ? query : base->query;
    } else if (is_relative && path.data[0] != '/') {
        struct slice folder = base->path.length > 0 ? base->path : SLICE("/");

        while (folder.data[folder.length - 1] != '/')
            folder.length--;
        text_put(resolved, folder.data, folder.length);
    }
    put_escaped(resolved, path);
    if (is_relative || has_authority)
        remove_dot_segments(resolved, path_start);
    put_escaped(resolved, query);
    text_put(resolved, "", 1);
    return 0;
}
