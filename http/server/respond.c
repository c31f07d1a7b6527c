/* What the server does once the handlers have returned. */
#include "respond.h"

#include "http/message/status.h"

enum {
    DROPPED_AT_ONCE = 16 * 1024
};

static bool describes_lost_body(struct slice name, struct slice unused)
{
    static const char names[] = "cache-control,cdn-cache-control,surrogate-control,expires,etag,"
                                "last-modified,content-encoding,content-disposition,"
                                "content-language,content-location";

    (void)unused;
    return weft__http_list_has(SLICE(names), name);
}

void weft__http_reply_with_status(struct request *request, int status)
{
    weft_http_exchange *exchange = &request->exchange;
    struct outgoing *outgoing = &exchange->outgoing;

    /* Other headers stay, since middleware or the status itself may need them. */
    weft__http_fields_remove_if(&outgoing->headers, describes_lost_body, SLICE(""));
    outgoing->trailers.length = request->content.length = 0;
    outgoing->length = UNKNOWN_LENGTH;
    outgoing->is_whole = true;
    exchange->status = status;
    /* Without memory, the status goes with no words. */
    if (status >= 400)
        weft_http_replyf(exchange, status, "text/plain; charset=utf-8", "%s\n",
                         weft__http_reason(status));
}

static int status_for_failure(const weft_http_exchange *exchange, int error)
{
    if (error <= WEFT_HTTP_ERROR(400) && error >= WEFT_HTTP_ERROR(599))
        return -error;
    if (exchange->refusal)
        return exchange->refusal;
    /* The handler has read with a limit of its own. */
    if (error == -EMSGSIZE && exchange->incoming.received > 0)
        return 413;
    return error == -ETIMEDOUT || error == -ECANCELED || error == -ENOMEM ? 503 : 500;
}

/* Says whether the handlers have given no body, in a reply or by queueing on the stream. */
static bool is_empty(weft_http_exchange *exchange)
{
    return !exchange->outgoing.is_whole &&
           (!is_body_used(exchange) || weft_stream_queue(&exchange->body, "", 0) <= 0);
}

/* Gives the status that replaces what the handlers have made, or 0. The head has not been sent. */
static int status_in_place(weft_http_exchange *exchange, int result)
{
    if (result < 0)
        return status_for_failure(exchange, result);

    bool has_promised_body = exchange->outgoing.length > 0 && !omits_outgoing_body(exchange);

    return has_promised_body && is_empty(exchange) ? 500 : 0;
}

int weft_http_status_for(weft_http_exchange *exchange, int result)
{
    if (!exchange->is_server)
        return -EINVAL;
    return (exchange->outgoing.is_head_sent ? 0 : status_in_place(exchange, result))
               ?: exchange->status;
}

bool weft__http_settle(struct request *request, int result)
{
    weft_http_exchange *exchange = &request->exchange;
    struct outgoing *outgoing = &exchange->outgoing;

    if (outgoing->is_head_sent)
        return result >= 0 || outgoing->has_ended || omits_outgoing_body(exchange);

    int status = status_in_place(exchange, result);

    if (status != 0)
        weft__http_reply_with_status(request, status);
    else if (!outgoing->is_whole && !is_empty(exchange))
        return true;
    /* A handler that gives HEAD no body says nothing of the length that GET would have. */
    if (request->content.length > 0 || !exchange->is_head_request)
        set_whole_length(outgoing, request->content.length);
    outgoing->is_whole = true;
    return true;
}

async int weft__http_finish(struct request *request)
{
    weft_http_exchange *exchange = &request->exchange;
    struct transport *transport = exchange->transport;

    if (exchange->outgoing.has_ended)
        return 0;
    if (!exchange->outgoing.is_whole && !omits_outgoing_body(exchange))
        return await(weft_stream_shutdown(weft_http_body(exchange)));

    struct slice content = content_of(request);

    try(await(weft_invoke(transport->methods->end, transport, content.data, content.length)));
    return 0;
}

async int weft__http_drop_body(struct request *request, uint64_t most)
{
    struct transport *transport = request->exchange.transport;
    weft_buffer *scratch;

    try(weft_buffer_acquire(&scratch, DROPPED_AT_ONCE));
    defer {
        weft_buffer_release(&scratch);
    }
    for (uint64_t dropped = 0; dropped <= most;) {
        ssize_t count = await(
            weft_invoke(transport->methods->receive, transport, scratch->data, scratch->capacity));

        if (count <= 0)
            return (int)count;
        dropped += (size_t)count;
        try(await(weft_yield_if_due()));
    }
    return -EMSGSIZE;
}
