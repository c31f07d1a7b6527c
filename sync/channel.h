/* A channel's state, which all four kinds share. Its lock guards all that is not marked.
 *
 * No operation touches a channel after unlocking it, unless it holds a reference of its own. So a
 * receiver may free a channel that a sender only borrowed, as soon as it has the last value.
 *
 * A queue is often empty, with one task waiting on it. That case needs no lock: the receiver puts
 * its waiter in the word `handoff`, and a sender takes it out, each in one atomic step. Whoever
 * locks the channel first seals the word, and moves a waiter that it finds there into `receivers`.
 * So code that holds the lock never meets a lone receiver. Only a receiver that holds the lock, and
 * finds the queue open and empty with nobody waiting, unseals the word again. */
#pragma once

#include "sync/latest.h"
#include "sync/ring.h"
#include "sync/waiters.h"

#include <weft/channel.h>

struct weft__end {
    struct weft__channel *channel; /* constant */
    WEFT__ATOMIC(uint64_t) references;
    size_t
        close_waiters; /* how many of the channel's use this end; meaningless once it is closed */
};

/* A receiver of a broadcast or watch channel. */
struct weft__subscriber {
    struct weft__end end;
    WEFT__ATOMIC(uint64_t) next; /* the number of the value that it gets next; needs no lock */
    uint64_t missed;
    /* How many receives began to wait when `sent` was `waiting_since`, and have not withdrawn. A
     * send wakes them all, so it makes the count stale without touching any subscriber. */
    size_t waiting;
    uint64_t waiting_since;
};

/* What `handoff` holds, if not the address of a waiter. */
enum {
    WEFT__HANDOFF_DISABLED, /* the lock's fields tell the whole state */
    WEFT__HANDOFF_EMPTY,    /* the channel is an open and empty queue, and no transfer waits */
};

struct weft__channel {
    /* What a transfer changes shares one cache line with the lock, up to the ring's length. */
    struct weft__lock lock;
    bool is_closed;
    uint8_t quiet_drains;
    WEFT__ATOMIC(uintptr_t) handoff;
    struct weft__waiters receivers;     /* only while there is nothing to take */
    struct weft__waiter *new_receivers; /* subscribers yet to join those, the newest first */
    struct weft__ring ring;

    struct weft__waiters senders;       /* only while there is no room */
    uint8_t kind;                       /* constant: enum weft__channel_kind */
    bool is_unbounded;                  /* constant: the ring is an allocation of its own */
    uint64_t sent;                      /* broadcast and watch: how many, ever */
    struct weft__latest *latest;        /* constant; NULL if a receive needs the lock */
    struct weft__waiters close_waiters; /* waiting for it to close */

    weft_channel_options options; /* constant */
    size_t alignment;             /* constant: of a value */
    size_t pooled_size;           /* constant: 0 if it came from malloc */
    WEFT__ATOMIC(uint64_t) live_ends;
    struct weft__end sender, receiver; /* subscribers stand in for the second */
};

static inline bool weft__channel_broadcasts(const struct weft__channel *channel)
{
    return channel->kind >= WEFT__CHANNEL_BROADCAST;
}

static inline struct weft__waiter *weft__handoff_waiter(uintptr_t handoff)
{
    return (struct weft__waiter *)handoff; /* NOLINT(performance-no-int-to-ptr) */
}

void weft__channel_lock_contended(struct weft__channel *channel);
void weft__channel_disable_handoff(struct weft__channel *channel);

static inline void weft__channel_lock(struct weft__channel *channel)
{
    if (weft__unlikely(!weft__try_lock(&channel->lock)))
        weft__channel_lock_contended(channel);
    /* Only a holder of the lock unseals the word, so a seal that is seen here is not stale. */
    if (weft__unlikely(weft__load(&channel->handoff, RELAXED) != WEFT__HANDOFF_DISABLED))
        weft__channel_disable_handoff(channel);
}

/* With the lock held. */
void weft__channel_close_locked(struct weft__channel *channel, struct weft__wake_list *wakes);

/* Attempts, as in wait.h. With no waiter they only try. A receive gives how many it took. */
int weft__fifo_send(struct weft__channel *channel, const void *value, struct weft__waiter *waiter);
int weft__fifo_receive(struct weft__channel *channel, void *values, int most,
                       struct weft__waiter *waiter);
int weft__broadcast_send(struct weft__channel *channel, const void *value);
int weft__broadcast_receive(struct weft__end *end, void *values, int most,
                            struct weft__waiter *waiter);

/* Called with the lock held, which it lets go. Takes one value, or gives -EAGAIN or -EPIPE. */
int weft__fifo_take_and_unlock(struct weft__channel *channel, void *value);

/* With the lock held, once an unbounded channel has emptied. */
void weft__fifo_rewind(struct weft__channel *channel);

/* Each polls its awaitable in every case. The steps in fast_path.c fall back on them. */
weft__step weft__channel_poll_send(weft__frame *frame);
weft__step weft__channel_poll_recv(weft__frame *frame, struct weft__end *end, void *value,
                                   void *result);

/* With the lock held: how many values a subscriber has yet to get. */
size_t weft__broadcast_backlog(struct weft__end *end);

/* With the lock held, on an open channel: whether a receive waits on the subscriber. */
bool weft__broadcast_is_waited_on(struct weft__end *end);

/* With the lock held. Moves the newcomers to the end of `receivers`. */
void weft__broadcast_queue_new_receivers(struct weft__channel *channel);

/* As in wait.h. */
bool weft__broadcast_withdraw(struct weft__end *end, struct weft__waiter *waiter);

/* Memory for `header` bytes and then `count` values, or NULL. */
void *weft__channel_allocate(size_t header, size_t count, size_t size, size_t alignment);

/* A program's variable for an end has a pointer type of its own, so it is copied as bytes. */
static inline void weft__end_write(void *variable, struct weft__end *end)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): callers check `variable`. */
    memcpy(variable, (void *)&end, sizeof(struct weft__end *));
}
