/* Sending, receiving and waiting for a close, in all their forms and for every kind of channel. */
#include "sync/channel.h"
#include "sync/wait.h"

_Static_assert(WEFT__WAITER_WORDS <= WEFT__SEND_STATE_WORDS, "programs fix the size of a send");

struct transfer {
    struct weft__end *end;
    void *values;
    size_t most;
};

WEFT__INLINE int attempt_send(void *request, struct weft__waiter *waiter, bool again)
{
    const struct transfer *transfer = request;

    (void)again;
    if (weft__unlikely(!transfer->end))
        return -EINVAL;

    struct weft__channel *channel = transfer->end->channel;
    return weft__channel_broadcasts(channel) ? weft__broadcast_send(channel, transfer->values)
                                             : weft__fifo_send(channel, transfer->values, waiter);
}

static bool withdraw_send(void *request, struct weft__waiter *waiter)
{
    struct weft__channel *channel = ((struct transfer *)request)->end->channel;

    return weft__waiters_withdraw(&channel->senders, &channel->lock, waiter);
}

static const struct weft__wait_methods sending = {.attempt = attempt_send,
                                                  .withdraw = withdraw_send};

/* The arguments are the end, then the value. */
weft__step weft__channel_poll_send(weft__frame *frame)
{
    struct weft__end **end = (struct weft__end **)(void *)(frame + 1);

    return weft__wait_step(frame, weft__frame_result(frame), &sending,
                           &(struct transfer){*end, weft__wrapper_inner(frame), 1});
}

int weft__channel_try_send(struct weft__end *end, const void *value)
{
    return attempt_send(&(struct transfer){end, (void *)value, 1}, NULL, false);
}

int weft__channel_send_wait(struct weft__end *end, const void *value, weft_time timeout)
{
    return weft__wait_blocking(&sending, &(struct transfer){end, (void *)value, 1}, timeout);
}

WEFT__INLINE int attempt_many(void *request, struct weft__waiter *waiter, bool again)
{
    const struct transfer *transfer = request;
    struct weft__end *end = transfer->end;
    int most = transfer->most < INT_MAX ? (int)transfer->most : INT_MAX;

    (void)again;
    if (weft__unlikely(!end || !transfer->values || most == 0))
        return -EINVAL;
    return weft__channel_broadcasts(end->channel)
               ? weft__broadcast_receive(end, transfer->values, most, waiter)
               : weft__fifo_receive(end->channel, transfer->values, most, waiter);
}

WEFT__INLINE int attempt_one(void *request, struct weft__waiter *waiter, bool again)
{
    int status = attempt_many(request, waiter, again);

    return status > 0 ? 0 : status;
}

static bool withdraw_receive(void *request, struct weft__waiter *waiter)
{
    struct weft__end *end = ((struct transfer *)request)->end;
    struct weft__channel *channel = end->channel;

    if (weft__channel_broadcasts(channel))
        return weft__broadcast_withdraw(end, waiter);
    weft__channel_lock(channel);
    bool removed = weft__waiters_remove(&channel->receivers, waiter);
    weft__unlock(&channel->lock);
    return removed;
}

/* A sender has handed over the first value, and more may have come since. */
static int top_up(void *request)
{
    const struct transfer *transfer = request;
    struct transfer rest = {
        .end = transfer->end,
        .values = (char *)transfer->values + transfer->end->channel->ring.size,
        .most = (transfer->most < INT_MAX ? transfer->most : INT_MAX) - 1,
    };
    int more = attempt_many(&rest, NULL, false);

    return more > 0 ? more + 1 : 1;
}

static const struct weft__wait_methods receiving_one = {.attempt = attempt_one,
                                                        .withdraw = withdraw_receive};
static const struct weft__wait_methods receiving_many = {
    .attempt = attempt_many, .withdraw = withdraw_receive, .finish = top_up};

weft__step weft__channel_poll_recv(weft__frame *frame, struct weft__end *end, void *value,
                                   void *result)
{
    return weft__wait_step(frame, result, &receiving_one, &(struct transfer){end, value, 1});
}

int weft__channel_try_recv(struct weft__end *end, void *value)
{
    if (!end || !value || weft__channel_broadcasts(end->channel))
        return attempt_one(&(struct transfer){end, value, 1}, NULL, false);
    /* A select tries each of its receives this way, so it is worth a path of its own. */
    weft__channel_lock(end->channel);
    return weft__fifo_take_and_unlock(end->channel, value);
}

int weft__channel_recv_wait(struct weft__end *end, void *value, weft_time timeout)
{
    return weft__wait_blocking(&receiving_one, &(struct transfer){end, value, 1}, timeout);
}

WEFT_ASYNC_DEFINE(int, weft__channel_recv_many,
                  ((struct weft__end *, end), (void *, values), (size_t, most)),
                  WEFT__WAITER_LOCALS)
{
    WEFT__WAIT(&receiving_many, (&(struct transfer){self->end, self->values, self->most}));
}

int weft__channel_try_recv_many(struct weft__end *end, void *values, size_t most)
{
    return attempt_many(&(struct transfer){end, values, most}, NULL, false);
}

int weft__channel_recv_many_wait(struct weft__end *end, void *values, size_t most,
                                 weft_time timeout)
{
    return weft__wait_blocking(&receiving_many, &(struct transfer){end, values, most}, timeout);
}

static int attempt_closed(void *request, struct weft__waiter *waiter, bool again)
{
    struct weft__end *end = request;

    (void)again;
    if (!end)
        return -EINVAL;
    weft__channel_lock(end->channel);
    int status =
        end->channel->is_closed ? 0 : weft__waiters_park(&end->channel->close_waiters, waiter);
    end->close_waiters += status == WEFT__MUST_WAIT;
    weft__unlock(&end->channel->lock);
    return status;
}

static bool withdraw_closed(void *request, struct weft__waiter *waiter)
{
    struct weft__end *end = request;

    weft__channel_lock(end->channel);
    bool removed = weft__waiters_remove(&end->channel->close_waiters, waiter);
    end->close_waiters -= removed;
    weft__unlock(&end->channel->lock);
    return removed;
}

static const struct weft__wait_methods awaiting_close = {.attempt = attempt_closed,
                                                         .withdraw = withdraw_closed};

WEFT_ASYNC_DEFINE(int, weft__channel_closed, ((struct weft__end *, end)), WEFT__WAITER_LOCALS)
{
    WEFT__WAIT(&awaiting_close, self->end);
}
