/* A channel's state, which all four kinds share. Its lock guards every field that is not marked
 * otherwise.
 *
 *   channel.c     creating, closing and freeing
 *   transfer.c    the send and receive calls, on top of wait.h
 *   fifo.c        queues and oneshots, which give each value to one receiver
 *   broadcast.c   broadcast and watch channels, which give each value to every subscriber
 *   fast_path.c   the common cases of a task's send and receive on a queue
 *
 * No operation touches a channel after unlocking it, unless it holds a reference of its own. So a
 * receiver may free a channel that a sender only borrowed, as soon as it has the last value.
 *
 * A queue is often empty, with one task waiting to receive. The `handoff` word lets that case skip
 * the lock:
 *
 * 1. The word starts as DISABLED. A receiver that holds the lock, and finds the queue open and
 *    empty with no other waiter, stores its own waiter there.
 * 2. A sender takes that waiter by changing the word to EMPTY. It copies its value to the receiver,
 *    and fires it.
 * 3. The next receiver changes EMPTY to its own waiter, and step 2 repeats. Neither side locks.
 * 4. weft__channel_lock changes the word back to DISABLED, and moves any waiter that was there to
 *    `receivers`. So code that holds the lock can ignore the word. */
#pragma once

#include "sync/latest.h"
#include "sync/ring.h"
#include "sync/waiters.h"

#include <weft/channel.h>

struct weft__end {
    struct weft__channel *channel; /* constant */
    WEFT__ATOMIC(uint64_t) references;
    /* How many of the channel's `close_waiters` use this end. It is stale after a close. */
    size_t close_waiters;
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

/* The values of `handoff` when it is not the address of a waiter. */
enum {
    WEFT__HANDOFF_DISABLED, /* every operation must take the lock */
    WEFT__HANDOFF_EMPTY,    /* the channel is an open and empty queue, and no transfer waits */
};

struct weft__channel {
    /* The fields that a transfer changes, up to the ring's length, share a cache line with the
     * lock. */
    struct weft__lock lock;
    bool is_closed;
    uint8_t quiet_drains;
    WEFT__ATOMIC(uintptr_t) handoff;
    struct weft__waiters receivers; /* only while there is nothing to take */
    /* A stack of subscribers' waiters that have yet to join `receivers`. */
    struct weft__waiter *new_receivers;
    struct weft__ring ring;

    struct weft__waiters senders;       /* only while there is no room */
    uint8_t kind;                       /* constant: enum weft__channel_kind */
    bool is_unbounded;                  /* constant: the ring is an allocation of its own */
    uint64_t sent;                      /* broadcast and watch: how many values were ever sent */
    struct weft__latest *latest;        /* constant; NULL if a receive needs the lock */
    struct weft__waiters close_waiters; /* these wait for the channel to close */

    weft_channel_options options; /* constant */
    size_t alignment;             /* constant: of a value */
    size_t pooled_size;           /* constant: 0 if it came from malloc */
    WEFT__ATOMIC(uint64_t) live_ends;
    /* Broadcast and watch have subscribers instead of `receiver`. */
    struct weft__end sender, receiver;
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
    /* Only a holder of the lock enables the word, so a DISABLED that is seen here is not stale. */
    if (weft__unlikely(weft__load(&channel->handoff, RELAXED) != WEFT__HANDOFF_DISABLED))
        weft__channel_disable_handoff(channel);
}

/* With the lock held. Closes the channel, and adds all its waiters to `wakes`. */
void weft__channel_close_locked(struct weft__channel *channel, struct weft__wake_list *wakes);

/* The `attempt` methods of wait.h. With a NULL waiter they give -EAGAIN instead of parking. A
 * receive gives how many values it took. */
int weft__fifo_send(struct weft__channel *channel, const void *value, struct weft__waiter *waiter);
int weft__fifo_receive(struct weft__channel *channel, void *values, int most,
                       struct weft__waiter *waiter);
int weft__broadcast_send(struct weft__channel *channel, const void *value);
int weft__broadcast_receive(struct weft__end *end, void *values, int most,
                            struct weft__waiter *waiter);

/* The caller holds the lock, and this releases it. Takes one value, or gives -EAGAIN or -EPIPE. */
int weft__fifo_take_and_unlock(struct weft__channel *channel, void *value);

/* With the lock held, once an unbounded channel has emptied. */
void weft__fifo_rewind(struct weft__channel *channel);

/* The general steps of a send and a receive, which handle every case. fast_path.c falls back on
 * them. */
weft__step weft__channel_poll_send(weft__frame *frame);
weft__step weft__channel_poll_recv(weft__frame *frame, struct weft__end *end, void *value,
                                   void *result);

/* With the lock held: how many values a subscriber has yet to get. */
size_t weft__broadcast_backlog(struct weft__end *end);

/* With the lock held, on an open channel: whether a receive waits on the subscriber. */
bool weft__broadcast_is_waited_on(struct weft__end *end);

/* With the lock held. Moves `new_receivers` to the end of `receivers`, oldest first. */
void weft__broadcast_queue_new_receivers(struct weft__channel *channel);

/* The `withdraw` method of wait.h, for a subscriber. */
bool weft__broadcast_withdraw(struct weft__end *end, struct weft__waiter *waiter);

/* Allocates `header` bytes and room for `count` values, or gives NULL. */
void *weft__channel_allocate(size_t header, size_t count, size_t size, size_t alignment);

/* A program's variable for an end has a pointer type of its own, so it is copied as bytes. */
static inline void weft__end_write(void *variable, struct weft__end *end)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): callers check `variable`. */
    memcpy(variable, (void *)&end, sizeof(struct weft__end *));
}
