/* Finding where a message ends. */
#include "io/stream/framing.h"

#include <errno.h>
#include <string.h>

static ssize_t found(struct weft__framing *framing, size_t length, size_t consumed)
{
    framing->length = length;
    return length > framing->limit ? -EMSGSIZE : (ssize_t)consumed;
}

static size_t without_return(const char *data, size_t size)
{
    return size - (size > 0 && data[size - 1] == '\r');
}

static ssize_t find_line(struct weft__framing *framing, const char *data, size_t size)
{
    const char *end = memchr(data + framing->searched, '\n', size - framing->searched);

    if (end)
        return found(framing, without_return(data, (size_t)(end - data)), (size_t)(end - data) + 1);
    framing->searched = size;
    return without_return(data, size) > framing->limit ? -EMSGSIZE : -EAGAIN;
}

static ssize_t find_delimiter(struct weft__framing *framing, const char *data, size_t size)
{
    const char *end = memmem(data + framing->searched, size - framing->searched, framing->delimiter,
                             framing->size);

    if (end)
        return found(framing, (size_t)(end - data), (size_t)(end - data) + framing->size);
    framing->searched = size < framing->size ? 0 : size - framing->size + 1;
    return framing->searched > framing->limit ? -EMSGSIZE : -EAGAIN;
}

static ssize_t find(struct weft__framing *framing, const char *data, size_t size)
{
    switch (framing->rule) {
    case WEFT__ENDS_BY_LINE:
        return find_line(framing, data, size);
    case WEFT__ENDS_BY_DELIMITER:
        return find_delimiter(framing, data, size);
    case WEFT__ENDS_BY_COUNT:
        return size < framing->size ? -EAGAIN : found(framing, framing->size, framing->size);
    default:
        return size > framing->limit ? -EMSGSIZE : -EAGAIN;
    }
}

ssize_t weft__framing_find(struct weft__framing *framing, const char *data, size_t size,
                           bool has_ended)
{
    if (framing->rule == WEFT__ENDS_BY_COUNT && framing->size > framing->limit)
        return -EMSGSIZE;
    if (size == 0)
        return has_ended ? 0 : -EAGAIN;

    ssize_t result = find(framing, data, size);
    if (result != -EAGAIN || !has_ended)
        return result;
    if (framing->rule == WEFT__ENDS_BY_END ||
        (framing->allows_unterminated && framing->rule != WEFT__ENDS_BY_COUNT))
        return found(framing, size, size);
    return -ENODATA;
}
