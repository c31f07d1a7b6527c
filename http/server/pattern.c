/* Patterns are matched as they are written, segment by segment. Most differ from a path in their
 * first bytes, so a table of routes needs no index. */
#include "pattern.h"

static const char *path_of_pattern(const char *pattern)
{
    size_t length = method_of_pattern(pattern).length;

    return pattern + length + (length > 0);
}

/* A segment in braces. */
struct wildcard {
    struct slice name;
    bool takes_rest;
    const char *end; /* after the closing brace */
};

static struct wildcard read_wildcard(const char *brace)
{
    struct slice name = {brace + 1, strcspn(brace + 1, ".}/{")};
    const char *after = name.data + name.length;
    bool takes_rest = strncmp(after, "...", 3) == 0;

    after += takes_rest ? 3 : 0;
    return (struct wildcard){name, takes_rest, *after == '}' ? after + 1 : NULL};
}

bool weft__http_is_pattern(const char *pattern)
{
    const char *at = strchr(pattern, '/');

    if (!at || (at > pattern && (at[-1] != ' ' || !weft__http_is_token((struct slice){
                                                      pattern, (size_t)(at - pattern) - 1}))))
        return false;
    while (*at == '/') {
        if (*++at != '{') {
            at += strcspn(at, "/{}?");
            continue;
        }

        struct wildcard wildcard = read_wildcard(at);

        if (!wildcard.end || (wildcard.takes_rest ? *wildcard.end : wildcard.name.length == 0))
            return false;
        at = wildcard.end;
    }
    return *at == '\0';
}

bool weft__http_matches_method(const char *pattern, const char *method)
{
    size_t same = 0;

    if (pattern[0] == '/')
        return true;
    while (pattern[same] == method[same])
        same++;
    return (pattern[same] == ' ' && method[same] == '\0') ||
           (strcmp(method, "HEAD") == 0 && strncmp(pattern, "GET ", 4) == 0);
}

static bool is_named(struct wildcard wildcard, const char *name)
{
    return name && strlen(name) == wildcard.name.length &&
           memcmp(name, wildcard.name.data, wildcard.name.length) == 0;
}

static bool match(const char *pattern, const struct decoded_target *target, const char *name,
                  const char **value)
{
    const char *segments = target->segments;
    size_t at = 0; /* It stands at a separator whenever `pattern` stands at a slash. */

    for (pattern = path_of_pattern(pattern); *pattern == '/';) {
        if (at++ == target->path_length)
            return false;
        if (*++pattern != '{') {
            for (; *pattern && *pattern != '/'; pattern++, at++) {
                if (*pattern != segments[at])
                    return false;
            }
            if (segments[at] != '\0')
                return false;
            continue;
        }

        struct wildcard wildcard = read_wildcard(pattern);

        if (is_named(wildcard, name))
            *value = (wildcard.takes_rest ? target->path : segments) + at;
        /* A handler could not tell an encoded slash in the rest from a separator, so a request
         * could pass by middleware that guards part of that rest. */
        if (wildcard.takes_rest)
            return wildcard.name.length == 0 ||
                   !memchr(segments + at, '/', target->path_length - at);
        if (segments[at] == '\0' || !wildcard.end)
            return false;
        at += strlen(segments + at);
        pattern = wildcard.end;
    }
    return at == target->path_length;
}

bool weft__http_matches_path(const char *pattern, const struct decoded_target *target)
{
    return match(pattern, target, NULL, NULL);
}

const char *weft__http_find_parameter(const char *pattern, const struct decoded_target *target,
                                      const char *name)
{
    const char *value = NULL;

    return match(pattern, target, name, &value) ? value : NULL;
}
