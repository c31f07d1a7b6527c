/* The parser. hiredis's reader does not fit a server: it has no inline requests, no limit on a
 * string's length, and copies every argument. */
#include "request.h"

#include <string.h>

#define ERROR "-ERR Protocol error: "

enum {
    LONGEST_HEADER = sizeof "$-9223372036854775808\r\n" - 1
};

struct cursor {
    const char *start, *at, *end;
    struct request *request;
};

bool parse_integer(struct slice text, int64_t *number)
{
    bool is_negative = text.length > 0 && text.bytes[0] == '-';
    size_t first = is_negative;

    if (text.length == first || (text.bytes[first] == '0' && text.length > 1))
        return false;
    *number = 0;
    for (size_t i = first; i < text.length; i++) {
        int digit = text.bytes[i] - '0';

        if (digit < 0 || digit > 9 || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, is_negative ? -digit : digit, number))
            return false;
    }
    return true;
}

static enum parse_result refuse(struct cursor *cursor, const char *error)
{
    cursor->request->error = error;
    return PARSE_MALFORMED;
}

/* Steps past the next line feed, if one comes within `longest` bytes. */
static enum parse_result take_line(struct cursor *cursor, size_t longest, struct slice *line,
                                   const char *error)
{
    size_t left = (size_t)(cursor->end - cursor->at);
    const char *feed = memchr(cursor->at, '\n', left < longest ? left : longest);

    if (!feed)
        return left < longest ? PARSE_INCOMPLETE : refuse(cursor, error);
    *line = (struct slice){cursor->at, (size_t)(feed - cursor->at)};
    cursor->at = feed + 1;
    return PARSE_COMPLETE;
}

/* Takes a line such as "$12\r\n", whose first byte the caller has checked. */
static enum parse_result take_size(struct cursor *cursor, int64_t most, size_t *size,
                                   const char *error)
{
    struct slice line;
    int64_t number;
    enum parse_result result = take_line(cursor, LONGEST_HEADER, &line, error);

    if (result != PARSE_COMPLETE)
        return result;
    if (line.bytes[line.length - 1] != '\r' ||
        !parse_integer((struct slice){line.bytes + 1, line.length - 2}, &number) || number < 0 ||
        number > most)
        return refuse(cursor, error);
    *size = (size_t)number;
    return PARSE_COMPLETE;
}

static enum parse_result take_string(struct cursor *cursor, struct slice *string)
{
    static const char too_long[] = ERROR "invalid bulk length (a request may have 16 MiB)";

    if (cursor->at == cursor->end)
        return PARSE_INCOMPLETE;
    if (*cursor->at != '$')
        return refuse(cursor, ERROR "expected '$'");

    enum parse_result result = take_size(cursor, LONGEST_REQUEST, &string->length, too_long);
    if (result != PARSE_COMPLETE)
        return result;
    if ((size_t)(cursor->at - cursor->start) + string->length + 2 > LONGEST_REQUEST)
        return refuse(cursor, too_long);
    if ((size_t)(cursor->end - cursor->at) < string->length + 2)
        return PARSE_INCOMPLETE;
    string->bytes = cursor->at;
    cursor->at += string->length + 2;
    return memcmp(cursor->at - 2, "\r\n", 2) == 0
               ? PARSE_COMPLETE
               : refuse(cursor, ERROR "expected CRLF after a string");
}

static enum parse_result take_array(struct cursor *cursor)
{
    struct request *request = cursor->request;
    enum parse_result result =
        take_size(cursor, MOST_ARGUMENTS, &request->count,
                  ERROR "invalid multibulk length (a request may have 4096 arguments)");

    for (size_t i = 0; result == PARSE_COMPLETE && i < request->count; i++)
        result = take_string(cursor, &request->arguments[i]);
    return result;
}

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static enum parse_result take_words(struct cursor *cursor)
{
    struct request *request = cursor->request;
    struct slice line = {NULL, 0};
    enum parse_result result = take_line(cursor, LONGEST_INLINE_REQUEST, &line,
                                         ERROR "too big inline request (it may have 64 KiB)");

    for (size_t i = 0; i < line.length; i++) {
        if (line.bytes[i] == '"' || line.bytes[i] == '\'')
            return refuse(cursor, ERROR "an inline request may not have quotes");
        if (is_space(line.bytes[i]))
            continue;
        if (i == 0 || is_space(line.bytes[i - 1])) {
            if (request->count == MOST_ARGUMENTS)
                return refuse(cursor, ERROR "a request may have 4096 arguments");
            request->arguments[request->count++] = (struct slice){&line.bytes[i], 0};
        }
        request->arguments[request->count - 1].length++;
    }
    return result;
}

enum parse_result parse_request(const char *bytes, size_t length, struct request *request)
{
    if (length == 0)
        return PARSE_INCOMPLETE;

    struct cursor cursor = {bytes, bytes, bytes + length, request};
    request->count = 0;
    enum parse_result result = *bytes == '*' ? take_array(&cursor) : take_words(&cursor);
    request->length = (size_t)(cursor.at - bytes);
    if (result == PARSE_INCOMPLETE && length >= LONGEST_REQUEST)
        return refuse(&cursor, ERROR "a request may have 16 MiB");
    return result;
}
