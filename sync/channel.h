/* A channel's state, which all four kinds share. Its lock guards all that is not marked.
 *
 * No operation touches a channel after unlocking it, unless it holds a reference of its own. So a
 * receiver may free a channel that a sender only borrowed, as soon as it has the last value. */
#pragma once

#include "sync/ring.h"
#include "sync/waiters.h"

#include <weft/channel.h>

struct weft__end {
    struct weft__channel *channel; /* constant */
    WEFT__ATOMIC(uint64_t) references;
};

/* A receiver of a broadcast or watch channel. */
struct weft__subscriber {
    struct weft__end end;
    uint64_t next; /* the number of the value that it gets next */
    uint64_t missed;
};

struct weft__channel {
    struct weft__lock lock;
    uint8_t kind; /* constant: enum weft__channel_kind */
    bool is_closed;
    bool is_unbounded; /* constant: the ring is an allocation of its own */
    uint8_t quiet_drains;
    struct weft__ring ring;
    struct weft__waiters receivers; /* only while there is nothing to take */
    struct weft__waiters senders;   /* only while there is no room */
    struct weft__waiters onlookers; /* waiting for it to close */
    uint64_t sent;                  /* broadcast and watch: how many, ever */

    weft_channel_options options; /* constant */
    size_t alignment;             /* constant: of a value */
    size_t pooled_size;           /* constant: 0 if it came from malloc */
    WEFT__ATOMIC(uint64_t) ends;
    struct weft__end sender, receiver; /* subscribers stand in for the second */
};

static inline bool weft__channel_broadcasts(const struct weft__channel *channel)
{
    return channel->kind >= WEFT__CHANNEL_BROADCAST;
}

void weft__channel_lock_contended(struct weft__channel *channel);

static inline void weft__channel_lock(struct weft__channel *channel)
{
    if (weft__unlikely(!weft__try_lock(&channel->lock)))
        weft__channel_lock_contended(channel);
}

/* With the lock held. */
void weft__channel_shut(struct weft__channel *channel, struct weft__served *served);

/* Attempts, as in wait.h. With no waiter they only try. A receive gives how many it took. */
int weft__fifo_send(struct weft__channel *channel, const void *value, struct weft__waiter *waiter);
int weft__fifo_receive(struct weft__channel *channel, void *values, int most,
                       struct weft__waiter *waiter);
int weft__broadcast_send(struct weft__channel *channel, const void *value);
int weft__broadcast_receive(struct weft__end *end, void *values, int most,
                            struct weft__waiter *waiter);

/* With the lock held, once an unbounded channel has emptied. */
void weft__fifo_rewind(struct weft__channel *channel);

/* Each polls its awaitable in every case. The steps in shortcuts.c fall back on them. */
weft__step weft__channel_poll_send(weft__frame *frame);
weft__step weft__channel_poll_recv(weft__frame *frame, struct weft__end *end, void *value,
                                   void *result);

/* With the lock held: how many values a subscriber has yet to get. */
size_t weft__broadcast_backlog(struct weft__end *end);

/* Memory for `header` bytes and then `count` values, or NULL. */
void *weft__channel_allocate(size_t header, size_t count, size_t size, size_t alignment);

/* A program's variable for an end has a pointer type of its own, so it is copied as bytes. */
static inline void weft__end_write(void *variable, struct weft__end *end)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): callers check `variable`. */
    memcpy(variable, (void *)&end, sizeof(struct weft__end *));
}
