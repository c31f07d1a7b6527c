/* A client that has closed its socket looks the same as one that has only ended its output and
 * still waits for the response. They differ in what they do with a byte: the first answers with a
 * reset. So when the input ends, the watch proceeds as follows.
 *
 * 1. If the response has not begun, it sends the "H" that every response starts with.
 * 2. It then looks for a reset, at growing intervals.
 * 3. A response that has begun has no byte to spare. The handler's own writes bring the reset, and
 *    if the handler stands still instead, the watch takes the client for gone. */
#include "departure.h"

#include "write.h"

#define FIRST_PAUSE WEFT_MS(1)
#define LONGEST_PAUSE WEFT_MS(250)
#define LONGEST_STANDSTILL WEFT_MS(250)

static bool is_reset(const struct wire *wire)
{
    weft_address peer;

    return weft_socket_peer_address(socket_of(wire), &peer) < 0;
}

/* Earlier responses of a pipeline must not wait for this handler. */
static async int flush_earlier(struct http1 *http1)
{
    try(await(weft_mutex_lock(&http1->write_lock)));
    defer {
        weft_mutex_unlock(&http1->write_lock);
    }
    return await(weft__http1_flush(http1));
}

/* Gives 1 if it has sent the byte, 0 if the response has begun, or an error. */
static async int probe(struct http1 *http1)
{
    try(await(weft_mutex_lock(&http1->write_lock)));
    defer {
        weft_mutex_unlock(&http1->write_lock);
    }
    if (http1->transport.exchange->outgoing.is_head_sent)
        return 0;
    try(text_append(&http1->output->text, "H", 1));
    http1->is_probed = true;
    return await(weft__http1_flush(http1)) ?: 1;
}

enum stage {
    NOT_BEGUN,
    BEGUN,
    DONE,
};

/* It waits for a write that is under way, since that has a time-out of its own. */
static async int stage_of_response(struct http1 *http1)
{
    try(await(weft_mutex_lock(&http1->write_lock)));

    enum stage stage = http1->is_output_done                              ? DONE
                       : http1->transport.exchange->outgoing.is_head_sent ? BEGUN
                                                                          : NOT_BEGUN;

    weft_mutex_unlock(&http1->write_lock);
    return (int)stage;
}

static async int watch_after_hang_up(struct http1 *http1)
{
    /* A client that bears the probe has shown that it half-closes. */
    weft_time patience = try(await(probe(http1))) > 0
                             ? http1->transport.exchange->limits->write_timeout
                             : LONGEST_STANDSTILL;
    weft_time still_since = weft_now();
    unsigned seen = atomic_load_explicit(&http1->progress, memory_order_relaxed);

    for (weft_time pause = FIRST_PAUSE;; pause = pause * 2 < LONGEST_PAUSE ? pause * 2 : pause) {
        int stage = try(await(stage_of_response(http1)));
        unsigned progress = atomic_load_explicit(&http1->progress, memory_order_relaxed);

        /* A handler may go on working after it has ended its response. */
        if (stage == DONE)
            return await(weft_sleep(WEFT_FOREVER));
        if (stage == NOT_BEGUN || progress != seen)
            still_since = weft_now();
        if (is_reset(http1->transport.wire) || weft_now() - still_since >= patience)
            return 0;
        seen = progress;
        try(await(weft_sleep(pause)));
    }
}

async int weft__http1_await_departure(struct http1 *http1)
{
    if (http1->follows_unsent_output)
        try(await(flush_earlier(http1)));
    try(await(weft_stream_hung_up(&http1->transport.wire->stream)));
    return await(watch_after_hang_up(http1));
}
