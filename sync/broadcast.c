/* Channels that give each value to every subscriber: broadcast, and watch, which keeps only the
 * newest.
 *
 * 1. Values are numbered, and each subscriber holds the number of the one that it gets next.
 * 2. A send pushes its value into the ring, over the oldest if the ring is full, and wakes every
 *    waiting subscriber to try again. It never waits.
 * 3. Each subscriber copies values for itself. If its next value has been overwritten, it skips to
 *    the oldest that is left, and on a broadcast channel gets -EOVERFLOW first.
 *
 * A send makes subscribers on many processors run at once, so they share as few cache lines as they
 * can. One that has kept up copies a small value from `latest`, with no lock. One that must wait
 * pushes itself on `new_receivers`, which unlike joining a queue writes to no other subscriber's
 * waiter. */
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

void weft__broadcast_queue_new_receivers(struct weft__channel *channel)
{
    struct weft__waiter *oldest = NULL;

    while (channel->new_receivers) {
        struct weft__waiter *waiter = channel->new_receivers;

        /* The waiter's task is usually about to be woken. Prefetching it overlaps that cache miss
         * with the miss on the next waiter. */
        weft__warm(waiter->wakeup.task, 0);
        channel->new_receivers = waiter->next;
        waiter->next = oldest;
        oldest = waiter;
    }
    for (struct weft__waiter *newer; oldest; oldest = newer) {
        newer = oldest->next;
        weft__waiters_park(&channel->receivers, oldest);
    }
}

int weft__broadcast_send(struct weft__channel *channel, const void *value)
{
    struct weft__wake_list wakes = {NULL, NULL};
    struct weft__ring *ring = &channel->ring;

    weft__channel_lock(channel);
    bool is_open = !channel->is_closed;
    if (is_open) {
        void *replaced = ring->length == ring->slots ? weft__ring_shift(ring) : NULL;

        if (replaced && channel->options.drop)
            channel->options.drop(replaced);
        weft__ring_push(ring, value);
        channel->sent++;
        if (channel->latest)
            weft__latest_write(channel->latest, channel->sent, value, ring->size);
        weft__broadcast_queue_new_receivers(channel);
        weft__waiters_wake_all_later(&channel->receivers, WEFT__TRY_AGAIN, &wakes);
    }
    weft__unlock_and_fire(&channel->lock, &wakes);
    return is_open ? 0 : -EPIPE;
}

/* Several tasks may share a subscriber, and only the one that advances `next` gets the value. The
 * lock or `latest` orders the value itself, so this can be relaxed. */
static bool advance(struct weft__subscriber *subscriber, uint64_t from, uint64_t to)
{
    return weft__cas(&subscriber->next, &from, to, RELAXED, RELAXED);
}

/* Takes the newest value with no lock, if that is the one that the subscriber gets next. */
static bool take_latest(struct weft__subscriber *subscriber, void *value)
{
    const struct weft__channel *channel = subscriber->end.channel;
    uint64_t next = weft__load(&subscriber->next, RELAXED);
    struct weft__snapshot copy;

    if (!channel->latest ||
        weft__latest_read(channel->latest, &copy, channel->ring.size) != next + 1 ||
        !advance(subscriber, next, next + 1))
        return false;
    weft__ring_copy(&channel->ring, value, &copy);
    return true;
}

/* With the lock held. */
static int take(struct weft__subscriber *subscriber, char *values, int most)
{
    struct weft__channel *channel = subscriber->end.channel;
    uint64_t next, first, count;

    do {
        if ((next = weft__load(&subscriber->next, RELAXED)) == channel->sent)
            return 0;

        uint64_t oldest = channel->sent - channel->ring.length;
        first = next < oldest ? oldest : next;
        count = channel->sent - first < (uint64_t)most ? channel->sent - first : (uint64_t)most;
        if (first != next && channel->kind == WEFT__CHANNEL_BROADCAST)
            count = 0;
    } while (!advance(subscriber, next, first + count));

    subscriber->missed += first - next;
    for (size_t i = 0, index = channel->ring.length - (channel->sent - first); i < count; i++)
        copy_out(channel, values + i * channel->ring.size, index + i);
    return count > 0 ? (int)count : -EOVERFLOW;
}

static size_t count_waiters(const struct weft__subscriber *subscriber)
{
    return subscriber->waiting_since == subscriber->end.channel->sent ? subscriber->waiting : 0;
}

static int park(struct weft__subscriber *subscriber, struct weft__waiter *waiter)
{
    struct weft__channel *channel = subscriber->end.channel;

    if (!waiter)
        return -EAGAIN;
    subscriber->waiting = count_waiters(subscriber) + 1;
    subscriber->waiting_since = channel->sent;
    waiter->next = channel->new_receivers;
    channel->new_receivers = waiter;
    return WEFT__MUST_WAIT;
}

int weft__broadcast_receive(struct weft__end *end, void *values, int most,
                            struct weft__waiter *waiter)
{
    struct weft__channel *channel = end->channel;

    if (take_latest(subscriber_of(end), values))
        return 1;
    weft__channel_lock(channel);
    int status = take(subscriber_of(end), values, most);
    if (status == 0)
        status = channel->is_closed ? -EPIPE : park(subscriber_of(end), waiter);
    weft__unlock(&channel->lock);
    return status;
}

bool weft__broadcast_is_waited_on(struct weft__end *end)
{
    return count_waiters(subscriber_of(end)) > 0;
}

bool weft__broadcast_withdraw(struct weft__end *end, struct weft__waiter *waiter)
{
    struct weft__channel *channel = end->channel;

    weft__channel_lock(channel);
    weft__broadcast_queue_new_receivers(channel);
    bool removed = weft__waiters_remove(&channel->receivers, waiter);
    subscriber_of(end)->waiting -= removed;
    weft__unlock(&channel->lock);
    return removed;
}

size_t weft__broadcast_backlog(struct weft__end *end)
{
    uint64_t behind = end->channel->sent - weft__load(&subscriber_of(end)->next, RELAXED);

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
    /* Each subscriber gets a cache line of its own, because different processors write them. */
    struct weft__subscriber *subscriber = weft__channel_allocate(0, 1, sizeof *subscriber, 1);
    if (!subscriber)
        return -ENOMEM;
    *subscriber = (struct weft__subscriber){.end = {.channel = channel, .references = 1}};
    weft__fetch_add(&channel->live_ends, 1, RELAXED);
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
