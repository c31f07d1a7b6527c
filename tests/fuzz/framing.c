/* However the bytes are split, a message ends where a naive search of all of them says. */
#include "target.h"

#include "io/stream/framing.h"

#include <errno.h>

/* An input is this, the delimiter, and then the stream. */
struct header {
    uint8_t rule, size, limit, step, allows_unterminated;
};

enum {
    LONGEST_DELIMITER = 4
};

/* Gives how many bytes the ending at `at` has, or 0 if none is there. */
static size_t ending_at(const struct weft__framing *framing, const char *at, size_t left)
{
    if (framing->rule == WEFT__ENDS_BY_LINE)
        return at[0] == '\n' ? 1 : left >= 2 && at[0] == '\r' && at[1] == '\n' ? 2 : 0;
    if (framing->rule == WEFT__ENDS_BY_DELIMITER && left >= framing->size &&
        memcmp(at, framing->delimiter, framing->size) == 0)
        return framing->size;
    return 0;
}

/* Says whether more bytes could still end a message within the limit. */
static bool could_fit(const struct weft__framing *framing, const char *data, size_t size)
{
    if (framing->rule == WEFT__ENDS_BY_LINE)
        return size - (data[size - 1] == '\r') <= framing->limit;
    return size < framing->limit + framing->size;
}

/* For a stream that has ended. */
static ssize_t oracle(const struct weft__framing *framing, const char *data, size_t size,
                      size_t *length)
{
    if (framing->rule == WEFT__ENDS_BY_COUNT) {
        *length = framing->size;
        if (*length > framing->limit)
            return -EMSGSIZE;
        return size == 0 ? 0 : size < *length ? -ENODATA : (ssize_t)*length;
    }
    for (*length = 0; *length < size; ++*length) {
        size_t ending = ending_at(framing, data + *length, size - *length);

        if (ending)
            return *length > framing->limit ? -EMSGSIZE : (ssize_t)(*length + ending);
    }
    if (size == 0 || framing->rule == WEFT__ENDS_BY_END || framing->allows_unterminated)
        return size > framing->limit ? -EMSGSIZE : (ssize_t)size;
    return could_fit(framing, data, size) ? -ENODATA : -EMSGSIZE;
}

/* From a block of just that size, so that ASan sees a read past the bytes so far. */
static ssize_t find_in_copy(struct weft__framing *framing, const char *data, size_t size,
                            bool has_ended)
{
    char *copy = malloc(size ? size : 1);

    HOLDS(copy);
    memcpy(copy, data, size);

    ssize_t result = weft__framing_find(framing, copy, size, has_ended);
    free(copy);
    return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct header header;

    if (size < sizeof header + LONGEST_DELIMITER)
        return 0;
    memcpy(&header, data, sizeof header);

    struct weft__framing framing = {.rule = header.rule % (WEFT__ENDS_BY_END + 1),
                                    .delimiter = (const char *)data + sizeof header,
                                    .limit = header.limit == UINT8_MAX ? size : header.limit,
                                    .allows_unterminated = header.allows_unterminated & 1};
    framing.size =
        1U + (framing.rule == WEFT__ENDS_BY_COUNT ? header.size : header.size % LONGEST_DELIMITER);

    const char *stream = framing.delimiter + LONGEST_DELIMITER;
    size_t total = size - sizeof header - LONGEST_DELIMITER, length;
    ssize_t expected = oracle(&framing, stream, total, &length), result = -EAGAIN;

    for (size_t given = 0; given <= total && result == -EAGAIN; given += 1U + header.step) {
        result = find_in_copy(&framing, stream, given, false);
        /* It waits only while it must, so a peer can neither stall it nor fill memory. */
        if (result == -EAGAIN) {
            HOLDS(given <= framing.limit + LONGEST_DELIMITER);
            HOLDS(expected <= 0 || given < (size_t)expected || given == length);
        }
    }
    if (result == -EAGAIN)
        result = find_in_copy(&framing, stream, total, true);
    HOLDS(result == expected);
    HOLDS(result <= 0 || framing.length == length);
    return 0;
}
