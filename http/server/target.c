/* Paths are refused rather than repaired. A proxy in front may have judged the path as it was sent,
 * and a repaired one could name something else. */
#include "target.h"

#include <errno.h>

bool weft__http_is_authority(struct slice host)
{
    static const bool is_allowed[256] = {
        ['$' ... '.'] = true, ['0' ... ';'] = true, ['A' ... '['] = true,
        ['a' ... 'z'] = true, ['!'] = true,         ['='] = true,
        [']'] = true,         ['_'] = true,         ['~'] = true,
    };

    for (size_t i = 0; i < host.length; i++) {
        if (!is_allowed[(unsigned char)host.data[i]])
            return false;
    }
    return true;
}

bool weft__http_is_escaped(struct slice target)
{
    for (size_t i = 0; i < target.length; i++) {
        unsigned char byte = (unsigned char)target.data[i];

        if (byte <= ' ' || byte == '#' || byte >= 0x7f)
            return false;
    }
    return true;
}

bool weft__http_split_absolute(struct slice *target, struct slice *authority)
{
    size_t start = slice_starts_with(*target, SLICE("http://"))    ? strlen("http://")
                   : slice_starts_with(*target, SLICE("https://")) ? strlen("https://")
                                                                   : 0;
    size_t end = start;

    if (start == 0)
        return false;
    while (end < target->length && target->data[end] != '/' && target->data[end] != '?')
        end++;
    *authority = (struct slice){target->data + start, end - start};
    *target = (struct slice){target->data + end, target->length - end};
    return true;
}

static int value_of_digit(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    digit = lower_case(digit);
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

/* Gives the byte that the escape at `at` stands for, or -1 if it is malformed. */
static int read_escape(const char *at, const char *end)
{
    int high = end - at > 2 ? value_of_digit(at[1]) : -1;
    int low = high >= 0 ? value_of_digit(at[2]) : -1;

    return low >= 0 ? high * 16 + low : -1;
}

/* The path has been decoded, so this also sees segments that an encoded slash would make. */
static bool has_dot_segment(const char *path)
{
    for (const char *dot = path; (dot = strstr(dot, "/."));) {
        dot += dot[2] == '.' ? 3 : 2;
        if (*dot == '/' || *dot == '\0')
            return true;
    }
    return false;
}

/* Gives the decoded length, or -EBADMSG. */
static ssize_t decode_path(struct slice raw, char *path, char *segments)
{
    size_t length = 0;
    bool has_dot = false;

    for (const char *at = raw.data, *end = at + raw.length; at < end; at++, length++) {
        int byte = (unsigned char)*at;

        if (byte <= ' ' || byte == '#' || byte == 0x7f)
            return -EBADMSG;
        segments[length] = (char)(byte == '/' ? 0 : byte);
        if (byte == '%') {
            if ((byte = read_escape(at, end)) <= 0)
                return -EBADMSG;
            segments[length] = (char)byte;
            at += 2;
        }
        path[length] = (char)byte;
        has_dot |= byte == '.';
    }
    path[length] = segments[length] = '\0';
    return has_dot && has_dot_segment(path) ? -EBADMSG : (ssize_t)length;
}

/* As in the URL standard, a `%` that starts no escape stands for itself. */
static int decode_form_text(const char *at, const char *end, struct text *query)
{
    for (; at < end; at++) {
        int escaped = *at == '%' ? read_escape(at, end) : -1;
        char byte = (char)(escaped >= 0 ? escaped : *at == '+' ? ' ' : *at);

        if (byte == '\0')
            return -EBADMSG;
        text_put(query, &byte, 1);
        at += escaped >= 0 ? 2 : 0;
    }
    text_put(query, "", 1);
    return 0;
}

static int decode_query(const char *at, const char *end, struct text *query)
{
    while (at < end) {
        const char *stop = memchr(at, '&', (size_t)(end - at)) ?: end;
        const char *equals = memchr(at, '=', (size_t)(stop - at)) ?: stop;

        if (stop > at && (decode_form_text(at, equals, query) < 0 ||
                          decode_form_text(equals < stop ? equals + 1 : stop, stop, query) < 0))
            return -EBADMSG;
        at = stop < end ? stop + 1 : end;
    }
    return 0;
}

int weft__http_decode_target(struct slice target, struct text *memory,
                             struct decoded_target *decoded)
{
    if (target.length == 0 || target.data[0] != '/')
        return -EBADMSG;

    const char *end = target.data + target.length;
    const char *mark = memchr(target.data, '?', target.length) ?: end;
    size_t path_room = (size_t)(mark - target.data) + 1;
    /* At worst, a parameter's one byte and its separator become three bytes. */
    size_t query_room = 2 * (size_t)(end - mark);

    if (text_reserve(memory, 2 * path_room + query_room) < 0)
        return -ENOMEM;

    char *path = memory->data, *segments = path + path_room;
    ssize_t length = decode_path((struct slice){target.data, path_room - 1}, path, segments);

    if (length < 0)
        return (int)length;
    *decoded = (struct decoded_target){
        path, (size_t)length, segments, {.data = segments + path_room, .capacity = query_room}};
    return mark < end ? decode_query(mark + 1, end, &decoded->query) : 0;
}
