/* Server-sent events, in the HTML standard's format. */
#include "request.h"

static int put_line(struct text *event, struct slice name, struct slice value)
{
    try(text_reserve(event, name.length + value.length + sizeof ": \n"));
    text_put(event, name.data, name.length);
    text_put_string(event, ": ");
    text_put(event, value.data, value.length);
    text_put_string(event, "\n");
    return 0;
}

static int put_option(struct text *event, struct slice name, const char *value)
{
    if (!value)
        return 0;
    return strpbrk(value, "\r\n") ? -EINVAL : put_line(event, name, slice_of(value));
}

/* A client ends a line at CR, LF or both, so each must start a new line of data. */
static int put_data(struct text *event, const char *data)
{
    for (;;) {
        size_t length = strcspn(data, "\r\n");

        try(put_line(event, SLICE("data"), (struct slice){data, length}));
        data += length;
        if (*data == '\0')
            return 0;
        data += data[0] == '\r' && data[1] == '\n' ? 2 : 1;
    }
}

static int write_event(struct text *event, const char *data, const weft_http_event_options *options)
{
    char room[NUMBER_SIZE];

    try(put_option(event, SLICE("event"), options->name));
    try(put_option(event, SLICE("id"), options->id));
    if (options->retry > 0)
        try(put_line(event, SLICE("retry"),
                     write_number(room, (uint64_t)(options->retry / WEFT_MS(1)), 10)));
    /* A line with no name is a comment. */
    try(data ? put_data(event, data) : put_line(event, SLICE(""), SLICE("")));
    return text_append(event, "\n", 1);
}

static int queue_event(weft_http_exchange *exchange, const char *data,
                       const weft_http_event_options *options)
{
    char storage[512];
    struct text event = TEXT_IN(storage);

    if (!exchange->is_server || !IS_ZEROED(options->reserved) || options->retry < 0)
        return -EINVAL;
    if (!exchange->outgoing.is_head_sent) {
        try(weft_http_set_header(exchange, "Content-Type", "text/event-stream"));
        if (!weft__http_fields_find(&exchange->outgoing.headers, "cache-control"))
            try(weft_http_set_header(exchange, "Cache-Control", "no-cache"));
    }

    ssize_t status = write_event(&event, data, options)
                         ?: weft_stream_queue(weft_http_body(exchange), event.data, event.length);

    text_free(&event);
    return status < 0 ? (int)status : 0;
}

async int weft__http_send_event(weft_http_exchange *exchange, const char *data,
                                weft_http_event_options options)
{
    /* Cancelled calls leave their events queued, and must not pile them up. */
    try(await(weft_stream_flush(weft_http_body(exchange))));
    try(queue_event(exchange, data, &options));
    return await(weft_stream_flush(weft_http_body(exchange)));
}
