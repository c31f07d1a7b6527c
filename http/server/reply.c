/* Responses that a handler gives in one piece. */
#include "request.h"

#include <stdarg.h>
#include <stdio.h>

static int check_status(const weft_http_exchange *exchange, int status)
{
    if (!exchange->is_server || status < 200 || status > 599)
        return -EINVAL;
    return exchange->outgoing.is_head_sent ? -EALREADY : 0;
}

int weft_http_set_status(weft_http_exchange *exchange, int status)
{
    try(check_status(exchange, status));
    exchange->status = status;
    return 0;
}

/* Makes the `size` bytes that follow the request's content its new content. A failure leaves the
 * earlier reply as it was. */
static int commit(struct request *request, int status, const char *content_type, size_t size)
{
    weft_http_exchange *exchange = &request->exchange;
    struct text *headers = &exchange->outgoing.headers, *content = &request->content;

    if (content_type) {
        struct slice type = weft__http_trim(slice_of(content_type));

        if (!weft__http_is_field_value(type))
            return -EINVAL;
        try(text_reserve(headers, sizeof "Content-Type" + type.length + 1));
        if (headers->length > 0)
            weft__http_fields_remove(headers, SLICE("content-type"));
        weft__http_fields_add(headers, SLICE("Content-Type"), type);
    }
    if (content->length > 0)
        memmove(content->data, content->data + content->length, size);
    content->length = size;
    exchange->status = status;
    exchange->outgoing.is_whole = true;
    return 0;
}

int weft_http_reply(weft_http_exchange *exchange, int status, const char *content_type,
                    const void *data, size_t size)
{
    try(check_status(exchange, status));

    struct request *request = request_of(exchange);
    struct text *content = &request->content;

    try(text_reserve(content, size));
    if (size > 0)
        memcpy(content->data + content->length, data, size);
    return commit(request, status, content_type, size);
}

int weft_http_replyf(weft_http_exchange *exchange, int status, const char *content_type,
                     const char *format, ...)
{
    try(check_status(exchange, status));

    struct request *request = request_of(exchange);
    struct text *content = &request->content;

    for (;;) {
        size_t room = content->capacity - content->length;
        va_list arguments;

        va_start(arguments, format);
        int length = vsnprintf(content->data + content->length, room, format, arguments);
        va_end(arguments);
        if (length < 0)
            return -errno;
        if ((size_t)length < room)
            return commit(request, status, content_type, (size_t)length);
        try(text_reserve(content, (size_t)length + 1));
    }
}
