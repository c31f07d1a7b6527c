/* Channels that give each value to every subscriber: broadcast, and watch, which keeps only one.
 *
 * Values are numbered, and each subscriber knows which it gets next. A send only wakes waiting
 * subscribers, who then copy for themselves. */
#include "sync/channel.h"

#include <stdlib.h>

static struct weft__subscriber *subscriber_of(struct weft__end *end)
{
    return WEFT__CONTAINER(end, struct weft__subscriber, end);
}

static void copy_out(struct weft__channel *channel, void *value, size_t index)
{
    weft__ring_copy(&channel->ring, value, weft__ring_at(&channel->ring, index));
    if (channel->options.retain)
        channel->options.retain(value);
}

int weft__broadcast_send(struct weft__channel *channel, const void *value)
{
    struct weft__served served = {NULL, NULL};
    struct weft__ring *ring = &channel->ring;

    weft__channel_lock(channel);
    bool is_open = !channel->is_closed;
    if (is_open) {
        void *replaced = ring->length == ring->slots ? weft__ring_shift(ring) : NULL;

        if (replaced && channel->options.drop)
            channel->options.drop(replaced);
        weft__ring_push(ring, value);
        channel->sent++;
        weft__waiters_serve_all(&channel->receivers, WEFT__TRY_AGAIN, &served);
    }
    weft__unlock_and_fire(&channel->lock, &served);
    return is_open ? 0 : -EPIPE;
}

static int take(struct weft__subscriber *subscriber, char *values, int most)
{
    struct weft__channel *channel = subscriber->end.channel;
    uint64_t oldest = channel->sent - channel->ring.length;
    int count = 0;

    if (subscriber->next < oldest) {
        subscriber->missed += oldest - subscriber->next;
        subscriber->next = oldest;
        if (channel->kind == WEFT__CHANNEL_BROADCAST)
            return -EOVERFLOW;
    }
    for (; count < most && subscriber->next < channel->sent; count++, values += channel->ring.size)
        copy_out(channel, values, subscriber->next++ - oldest);
    return count;
}

int weft__broadcast_receive(struct weft__end *end, void *values, int most,
                            struct weft__waiter *waiter)
{
    struct weft__channel *channel = end->channel;

    weft__channel_lock(channel);
    int status = take(subscriber_of(end), values, most);
    if (status == 0) {
        if (waiter)
            waiter->value = end;
        status = channel->is_closed ? -EPIPE : weft__waiters_park(&channel->receivers, waiter);
    }
    weft__unlock(&channel->lock);
    return status;
}

size_t weft__broadcast_backlog(struct weft__end *end)
{
    uint64_t behind = end->channel->sent - subscriber_of(end)->next;

    return behind < end->channel->ring.length ? behind : end->channel->ring.length;
}

int weft__channel_subscribe(struct weft__end *end, void *receiver)
{
    if (!receiver)
        return -EINVAL;
    weft__end_write(receiver, NULL);
    if (!end || !weft__channel_broadcasts(end->channel))
        return -EINVAL;

    struct weft__channel *channel = end->channel;
    struct weft__subscriber *subscriber = malloc(sizeof *subscriber);
    if (!subscriber)
        return -ENOMEM;
    *subscriber = (struct weft__subscriber){.end = {.channel = channel, .references = 1}};
    weft__fetch_add(&channel->ends, 1, RELAXED);
    weft__channel_lock(channel);
    subscriber->next = channel->sent - (channel->kind == WEFT__CHANNEL_WATCH);
    weft__unlock(&channel->lock);
    weft__end_write(receiver, &subscriber->end);
    return 0;
}

uint64_t weft__broadcast_missed(struct weft__end *end)
{
    if (!end || !weft__channel_broadcasts(end->channel))
        return 0;
    weft__channel_lock(end->channel);
    uint64_t missed = subscriber_of(end)->missed;
    weft__unlock(&end->channel->lock);
    return missed;
}

int weft__watch_latest(struct weft__end *end, void *value)
{
    if (!end || !value || end->channel->kind != WEFT__CHANNEL_WATCH)
        return -EINVAL;
    weft__channel_lock(end->channel);
    copy_out(end->channel, value, 0);
    weft__unlock(&end->channel->lock);
    return 0;
}
