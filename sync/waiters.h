/* A queue of waiting tasks and threads. Zero is empty. Its user's lock guards it.
 *
 * Whoever takes a waiter out owes it one firing. That happens after unlocking, and touches only the
 * waiter, who may by then free what it waited on. */
#pragma once

#include "task/claim.h"
#include "task/wakeup.h"

#include <limits.h>

/* Beside 0, counts and errors. */
enum {
    WEFT__MUST_WAIT = INT_MIN, /* an attempt's result: the waiter is in a queue */
    WEFT__TRY_AGAIN,           /* a waiter's verdict: nothing was done for it */
};

struct weft__waiter {
    struct weft__waiter *next;
    struct weft__waiter **from; /* NULL once it has left the queue */
    struct weft__wakeup wakeup; /* its `status` is the verdict */
    struct weft__claim *claim;  /* if it is a select's branch */
    union {
        void *value;
        uint64_t permits;
        uint64_t losses;
    };
};

struct weft__waiters {
    struct weft__waiter *first;
    struct weft__waiter **end; /* only while it is not empty */
};

/* Gives WEFT__MUST_WAIT, or -EAGAIN if there is no waiter because the caller only tries. */
static inline int weft__waiters_park(struct weft__waiters *queue, struct weft__waiter *waiter)
{
    if (!waiter)
        return -EAGAIN;
    weft__note_write(queue);
    waiter->next = NULL;
    waiter->from = queue->first ? queue->end : &queue->first;
    *waiter->from = waiter;
    queue->end = &waiter->next;
    return WEFT__MUST_WAIT;
}

static inline int weft__waiters_park_first(struct weft__waiters *queue, struct weft__waiter *waiter)
{
    if (!queue->first)
        return weft__waiters_park(queue, waiter);
    weft__note_write(queue);
    waiter->next = queue->first;
    waiter->from = &queue->first;
    queue->first->from = &waiter->next;
    queue->first = waiter;
    return WEFT__MUST_WAIT;
}

/* Returns false if somebody has taken it out already. */
static inline bool weft__waiters_remove(struct weft__waiters *queue, struct weft__waiter *waiter)
{
    weft__note_write(queue);
    if (!waiter->from)
        return false;
    *waiter->from = waiter->next;
    if (waiter->next)
        waiter->next->from = waiter->from;
    else
        queue->end = waiter->from;
    waiter->from = NULL;
    return true;
}

/* The same, taking the lock. */
static inline bool weft__waiters_withdraw(struct weft__waiters *queue, struct weft__lock *lock,
                                          struct weft__waiter *waiter)
{
    weft__lock(lock);
    bool removed = weft__waiters_remove(queue, waiter);
    weft__unlock(lock);
    return removed;
}

static inline void weft__waiters_dequeue(struct weft__waiters *queue, struct weft__waiter *waiter,
                                         int status)
{
    weft__waiters_remove(queue, waiter);
    weft__note_write(&waiter->wakeup.status);
    waiter->wakeup.status = status;
}

/* Waiters that have their verdicts and are yet to be fired, in order. */
struct weft__wake_list {
    struct weft__waiter *first, *last;
};

static inline void weft__waiters_wake_later(struct weft__waiters *queue,
                                            struct weft__waiter *waiter, int status,
                                            struct weft__wake_list *wakes)
{
    weft__waiters_dequeue(queue, waiter, status);
    waiter->next = NULL;
    *(wakes->first ? &wakes->last->next : &wakes->first) = waiter;
    wakes->last = waiter;
}

static inline void weft__waiters_wake_all_later(struct weft__waiters *queue, int status,
                                                struct weft__wake_list *wakes)
{
    while (queue->first)
        weft__waiters_wake_later(queue, queue->first, status, wakes);
}

struct weft__waiter *weft__waiters_match_branches(struct weft__waiters *queue,
                                                  const struct weft__waiter *own,
                                                  struct weft__wake_list *wakes);

/* Serves, with 0, the first waiter whose operation the caller may complete, and gives it or NULL.
 * `own` is the caller's waiter, if it has one. */
static inline struct weft__waiter *weft__waiters_match(struct weft__waiters *queue,
                                                       const struct weft__waiter *own,
                                                       struct weft__wake_list *wakes)
{
    struct weft__waiter *first = queue->first;

    if (!first)
        return NULL;
    if (first->claim)
        return weft__waiters_match_branches(queue, own, wakes);
    weft__waiters_wake_later(queue, first, 0, wakes);
    return first;
}

static inline void weft__unlock_and_fire(struct weft__lock *lock,
                                         const struct weft__wake_list *wakes)
{
    weft__unlock(lock);
    for (struct weft__waiter *waiter = wakes->first, *next; waiter; waiter = next) {
        next = waiter->next;
        weft__wakeup_fire(&waiter->wakeup);
    }
}
