/* A target is decoded, and matched with a pattern, as a naive reading of its segments says. An
 * input is a target, a line feed and a pattern. */
#include "target.h"

#include "http/server/file_names.h"
#include "http/server/pattern.h"

#include <ctype.h>
#include <errno.h>

/* Gives the path's segments, each followed by a zero byte, or false if it must be refused. */
static bool decode_naively(struct slice target, char *segments, size_t *length)
{
    if (target.length == 0 || target.data[0] != '/')
        return false;
    *length = 0;
    for (size_t i = 1; i < target.length && target.data[i] != '?'; i++) {
        unsigned char byte = (unsigned char)target.data[i];

        if (iscntrl(byte) || byte == ' ' || byte == '#')
            return false;
        if (byte == '%') {
            if (i + 2 >= target.length)
                return false;

            const unsigned char digits[] = {target.data[i + 1], target.data[i + 2], 0};

            byte = (unsigned char)strtol((const char *)digits, NULL, 16);
            if (!isxdigit(digits[0]) || !isxdigit(digits[1]) || byte == 0)
                return false;
            i += 2;
        } else if (byte == '/') {
            byte = 0;
        }
        segments[(*length)++] = (char)byte;
    }
    segments[(*length)++] = '\0';
    return true;
}

static bool has_segment(const char *path, const char *segment)
{
    for (size_t length;; path += length + 1) {
        length = strcspn(path, "/");
        if (length == strlen(segment) && strncmp(path, segment, length) == 0)
            return true;
        if (path[length] == '\0')
            return false;
    }
}

static bool query_has_zero(struct slice target)
{
    const char *mark = memchr(target.data, '?', target.length);
    size_t length = mark ? (size_t)(target.data + target.length - mark) : 0;

    return mark && (memchr(mark, '\0', length) || memmem(mark, length, "%00", 3));
}

static void check_query(struct slice target, const struct text *query)
{
    const char *end = target.data + target.length;
    size_t expected = 0, zeros = 0;

    for (const char *at = memchr(target.data, '?', target.length), *mark = at; at && at + 1 < end;
         at++)
        expected += (at == mark || at[0] == '&') && at[1] != '&';
    HOLDS(query->length <= query->capacity);
    for (size_t i = 0; i < query->length; i++)
        zeros += query->data[i] == '\0';
    HOLDS(zeros == 2 * expected);
}

static void check_file_name(const char *path)
{
    HOLDS(strchr(weft__http_media_type(path), '/'));
    if (!weft__http_is_servable(path))
        return;
    HOLDS(path[0] != '/' && !strstr(path, "//") && !strchr(path, '\\'));
    HOLDS(!has_segment(path, "..") && !has_segment(path, "."));
    for (const char *at = path; *at; at++) {
        if (*at == '.' && (at == path || at[-1] == '/'))
            HOLDS(strcspn(at, "/") == 11 && strncmp(at, ".well-known", 11) == 0);
    }
}

/* `*value` is what `{a}` or `{a...}` stands for. `path` has the offsets of `segments`. */
static bool match_naively(const char *pattern, struct slice segments, const char *path,
                          const char **value)
{
    const char *segment = segments.data, *end = segment + segments.length;

    for (pattern = strchr(pattern, '/'); *pattern; segment += strlen(segment) + 1) {
        size_t length = strcspn(++pattern, "/");

        if (segment == end)
            return false;
        if (*pattern == '{' && memchr(pattern, '.', length)) {
            if (strcmp(pattern, "{a...}") == 0)
                *value = path + (segment - segments.data);
            return pattern[1] == '.' || !memchr(segment, '/', (size_t)(end - segment));
        }
        if (*pattern == '{' ? *segment == '\0'
                            : strlen(segment) != length || strncmp(segment, pattern, length) != 0)
            return false;
        if (strncmp(pattern, "{a}", 3) == 0)
            *value = segment;
        pattern += length;
    }
    return segment == end;
}

static void check_pattern(const char *pattern, const struct decoded_target *decoded,
                          struct slice segments)
{
    const char *expected = NULL, *value = weft__http_find_parameter(pattern, decoded, "a");
    bool matches = match_naively(pattern, segments, decoded->path + 1, &expected);
    bool takes_get = pattern[0] == '/' || strncmp(pattern, "GET /", 5) == 0;

    HOLDS(weft__http_matches_path(pattern, decoded) == matches);
    HOLDS(matches && expected ? value && strcmp(value, expected) == 0 : !value);
    HOLDS(weft__http_matches_method(pattern, "GET") == takes_get);
    HOLDS(weft__http_matches_method(pattern, "HEAD") ==
          (takes_get || strncmp(pattern, "HEAD /", 6) == 0));
}

static void check_target(struct slice target, const char *pattern)
{
    char *segments = malloc(target.length + 1), *path = calloc(target.length + 1, 1);
    struct text memory = {0};
    struct decoded_target decoded;
    size_t length = 0;
    bool is_valid = decode_naively(target, segments, &length);

    for (size_t i = 0; is_valid && i + 1 < length; i++)
        path[i] = segments[i] ?: '/';
    is_valid &= !has_segment(path, ".") && !has_segment(path, "..") && !query_has_zero(target);
    HOLDS(weft__http_decode_target(target, &memory, &decoded) == (is_valid ? 0 : -EBADMSG));
    if (is_valid) {
        HOLDS(decoded.path[0] == '/' && strcmp(decoded.path + 1, path) == 0);
        HOLDS(decoded.path_length == length && memcmp(decoded.segments + 1, segments, length) == 0);
        check_query(target, &decoded.query);
        check_file_name(path);
        if (weft__http_is_pattern(pattern))
            check_pattern(pattern, &decoded, (struct slice){segments, length});
    }
    text_free(&memory);
    free(segments);
    free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data, *feed = memchr(data, '\n', size);
    struct slice target = {text, feed ? (size_t)(feed - text) : size}, authority;
    char *pattern = feed ? strndup(feed + 1, size - target.length - 1) : strdup("/{a...}");

    if (weft__http_split_absolute(&target, &authority)) {
        HOLDS(authority.data + authority.length == target.data);
        HOLDS(target.length == 0 || target.data[0] == '/' || target.data[0] == '?');
        for (size_t i = 0; i < authority.length && weft__http_is_authority(authority); i++)
            HOLDS(isgraph((unsigned char)authority.data[i]) &&
                  !strchr("/?#@\\", authority.data[i]));
    }
    check_target(target, pattern);
    /* A handler may pass any text as a file's name. */
    check_file_name(pattern);
    free(pattern);
    return 0;
}
