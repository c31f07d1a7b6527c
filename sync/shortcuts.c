/* A task's send and receive on a queue, in the four cases that make up nearly all traffic: the
 * value goes into the ring or to a waiting receiver; the receiver takes from the ring or parks.
 *
 * Each does what fifo.c would, in half the instructions. Any other case leaves the channel as it
 * was, and starts again on the general path. */
#include "sync/channel.h"
#include "sync/wait.h"

/* Gives the channel, locked, if it is a queue and this is a plain first poll. */
WEFT__INLINE struct weft__channel *enter(weft__frame *frame, struct weft__context *here,
                                         struct weft__end *end)
{
    if (!weft__wait_is_plain(frame, here) || weft__unlikely(!end))
        return NULL;

    struct weft__channel *channel = end->channel;
    if (weft__unlikely(channel->kind != WEFT__CHANNEL_QUEUE))
        return NULL;
    weft__channel_lock(channel);
    return channel;
}

/* The arguments are the end, then the value. */
weft__step weft__channel_send_step(weft__frame *frame, void *awaited_result)
{
    struct weft__context *here = weft__here;
    struct weft__end **end = (struct weft__end **)(void *)(frame + 1);
    struct weft__channel *channel = enter(frame, here, *end);

    (void)awaited_result;
    if (!channel)
        return weft__channel_poll_send(frame);

    struct weft__waiter *receiver = channel->receivers.first;
    struct weft__ring *ring = &channel->ring;
    if (weft__unlikely(receiver ? receiver->claim != NULL
                                : channel->is_closed || ring->length == ring->slots)) {
        weft__unlock(&channel->lock);
        return weft__channel_poll_send(frame);
    }
    here->budget--;
    if (receiver) {
        weft__waiters_decide(&channel->receivers, receiver, 0);
        weft__ring_copy(ring, receiver->value, (void *)(end + 1));
        weft__unlock(&channel->lock);
        weft__wakeup_fire(&receiver->wakeup);
    } else {
        weft__ring_push(ring, (void *)(end + 1));
        weft__unlock(&channel->lock);
    }
    return weft__wait_end(frame, weft__frame_result(frame), 0);
}

WEFT__OUT_OF_LINE static weft__step begin_recv(weft__frame *frame, struct weft__end *end,
                                               void *value, struct weft__waiter *waiter)
{
    struct weft__context *here = weft__here;
    struct weft__channel *channel = value ? enter(frame, here, end) : NULL;
    int status = 0;

    if (!channel)
        return weft__channel_poll_recv(frame, end, value, waiter);

    struct weft__ring *ring = &channel->ring;
    if (weft__unlikely(channel->senders.first || channel->is_closed)) {
        weft__unlock(&channel->lock);
        return weft__channel_poll_recv(frame, end, value, waiter);
    }
    here->budget--;
    if (ring->length > 0) {
        weft__ring_copy(ring, value, weft__ring_shift(ring));
        if (weft__unlikely(channel->is_unbounded) && ring->length == 0)
            weft__fifo_rewind(channel);
    } else {
        weft__wakeup_init(&waiter->wakeup, here->task);
        waiter->claim = NULL;
        waiter->value = value;
        status = weft__waiters_park(&channel->receivers, waiter);
    }
    weft__unlock(&channel->lock);
    return weft__wait_end(frame, waiter, status);
}

WEFT_ASYNC_DEFINE(int, weft__channel_recv, ((struct weft__end *, end), (void *, value)),
                  WEFT__WAITER_LOCALS)
{
    weft__frame *frame = &self->weft__header;
    struct weft__waiter *waiter = (struct weft__waiter *)(void *)&self->weft__result;

    /* Pairs with weft__wakeup_fire_with. The general path deals with every other state. */
    if (frame->resume == WEFT__WAIT_PARKED &&
        weft__load(&waiter->wakeup.state, ACQUIRE) == WEFT__WAKEUP_FIRED && waiter->wakeup.tag == 0)
        return weft__wait_end(frame, waiter, 0);
    frame->line = __LINE__;
    return begin_recv(frame, self->end, self->value, waiter);
}
