/* The rules for bodies that hold in every version of HTTP: limits, promised lengths and Expect. */
#include "body.h"

/* The body's time-out starts again after this many bytes, so a peer cannot drip them. */
enum {
    READ_PIECE = 16 * 1024
};

static int fail_body(weft_http_exchange *exchange, int error, int refusal)
{
    exchange->refusal = refusal;
    return exchange->incoming.failure = error;
}

async int weft__http_await_response(weft_http_exchange *exchange)
{
    struct transport *transport = exchange->transport;

    if (!transport)
        return -ENOTCONN;
    if (!exchange->incoming.version)
        try(await(weft_invoke(transport->methods->receive_response, transport)));
    return exchange->status;
}

static async ssize_t receive_in_time(weft_http_exchange *exchange, char *data, size_t size)
{
    struct transport *transport = exchange->transport;
    struct incoming *incoming = &exchange->incoming;
    weft_time left = patience_begin_wait(&incoming->patience, incoming->timeout);
    ssize_t count =
        await(weft_timeout(left, weft_invoke(transport->methods->receive, transport, data, size)));

    patience_end_wait(&incoming->patience);
    if (count == -ETIMEDOUT && !weft_cancelled())
        return fail_body(exchange, -ETIMEDOUT, 408);
    return count;
}

static async ssize_t read_body(void *state, void *data, size_t size)
{
    weft_http_exchange *exchange = state;
    struct incoming *incoming = &exchange->incoming;

    if (incoming->failure || incoming->has_ended)
        return incoming->failure;
    if (!exchange->is_server)
        try(await(weft__http_await_response(exchange)));
    if (incoming->awaits_invitation) {
        try(await(weft_invoke(exchange->transport->methods->invite_body, exchange->transport)));
        incoming->awaits_invitation = false;
    }

    ssize_t count = await(receive_in_time(exchange, data, size));

    if (count == -EBADMSG || count == -ECONNRESET)
        return fail_body(exchange, (int)count, 400);
    if (count == -EMSGSIZE)
        return fail_body(exchange, -EMSGSIZE, 431);
    if (count <= 0) {
        incoming->has_ended = count == 0;
        return count;
    }
    patience_add_progress(&incoming->patience, (size_t)count, READ_PIECE);
    incoming->received += (size_t)count;
    return incoming->received > incoming->limit ? fail_body(exchange, -EMSGSIZE, 413) : count;
}

static int check_writable(const weft_http_exchange *exchange)
{
    if (exchange->outgoing.is_whole)
        return -EALREADY;
    return exchange->transport ? 0 : -ENOTCONN;
}

static async int flush_body(void *state)
{
    weft_http_exchange *exchange = state;

    try(check_writable(exchange));
    return (int)await(weft_invoke(exchange->transport->methods->send, exchange->transport, "", 0));
}

async int weft_http_send_head(weft_http_exchange *exchange)
{
    return await(flush_body(exchange));
}

static async ssize_t write_body(void *state, const void *data, size_t size)
{
    weft_http_exchange *exchange = state;
    struct outgoing *outgoing = &exchange->outgoing;

    try(check_writable(exchange));
    /* Dropping the bytes instead would let a HEAD request start an endless handler that never
     * waits.
     */
    if (omits_outgoing_body(exchange))
        return await(flush_body(exchange)) ?: -EPIPE;
    if (outgoing->length != UNKNOWN_LENGTH && size > (uint64_t)outgoing->length - outgoing->sent)
        return -EMSGSIZE;

    ssize_t count = try(
        await(weft_invoke(exchange->transport->methods->send, exchange->transport, data, size)));

    outgoing->sent += (size_t)count;
    return count;
}

static async int end_body(void *state)
{
    weft_http_exchange *exchange = state;
    struct outgoing *outgoing = &exchange->outgoing;

    try(check_writable(exchange));
    if (outgoing->length != UNKNOWN_LENGTH && outgoing->sent < (uint64_t)outgoing->length &&
        !omits_outgoing_body(exchange))
        return -ENODATA;
    try(await(weft_invoke(exchange->transport->methods->end, exchange->transport, "", 0)));
    outgoing->has_ended = true;
    return 0;
}

static const weft_stream_methods methods = {
    .read = WEFT_ASYNC_ADDRESS(weft_read_method, read_body),
    .write = WEFT_ASYNC_ADDRESS(weft_write_method, write_body),
    .flush = WEFT_ASYNC_ADDRESS(weft_stream_method, flush_body),
    .shutdown = WEFT_ASYNC_ADDRESS(weft_stream_method, end_body),
};

weft_stream *weft_http_body(weft_http_exchange *exchange)
{
    /* The reader and the writer may ask at once. This acquire pairs with the release below. */
    for (enum body_state seen; (seen = atomic_load_explicit(&exchange->body_state,
                                                            memory_order_acquire)) != BODY_READY;) {
        if (seen == BODY_UNUSED &&
            atomic_compare_exchange_strong_explicit(&exchange->body_state, &seen, BODY_BEING_MADE,
                                                    memory_order_relaxed, memory_order_relaxed)) {
            weft_stream_init_source(&exchange->body, &methods, exchange);
            atomic_store_explicit(&exchange->body_state, BODY_READY, memory_order_release);
        }
    }
    return &exchange->body;
}
