/* A queue of waiting tasks and threads. It is empty when zeroed, and the lock of the object that
 * contains it guards it.
 *
 * A thread that takes another's waiter out of the queue must fire it exactly once. It collects such
 * waiters in a wake list, and fires them after unlocking. Firing touches only the waiter, because a
 * woken waiter may free the object at once. */
#pragma once

#include "task/claim.h"
#include "task/wakeup.h"

#include <limits.h>

/* Two statuses that cannot be mistaken for 0, a count or an error. */
enum {
    /* From an attempt: the waiter is now in a queue. */
    WEFT__MUST_WAIT = INT_MIN,
    /* From a peer: it woke the waiter without completing the operation. */
    WEFT__TRY_AGAIN,
};

struct weft__waiter {
    struct weft__waiter *next;
    struct weft__waiter **from; /* NULL once it has left the queue */
    struct weft__wakeup wakeup; /* a peer stores the outcome in its `status` */
    struct weft__claim *claim;  /* NULL unless the operation is a select's branch */
    union {
        /* A channel's waiter has the value to send, or the place to receive one. */
        void *value;
        /* A semaphore's or read-write lock's has the number of permits that it wants. */
        uint64_t permits;
        /* A mutex's has how often it was woken and found the mutex taken. */
        uint64_t losses;
    };
};

struct weft__waiters {
    struct weft__waiter *first;
    struct weft__waiter **end; /* valid only while the queue is not empty */
};

/* Appends the waiter, and gives WEFT__MUST_WAIT. A non-waiting call passes NULL, and gets
 * -EAGAIN. */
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

/* Returns false if the waiter has left the queue already. */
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

/* Takes the waiter out and gives it its status. The caller must fire it after unlocking. */
static inline void weft__waiters_dequeue(struct weft__waiters *queue, struct weft__waiter *waiter,
                                         int status)
{
    weft__waiters_remove(queue, waiter);
    weft__note_write(&waiter->wakeup.status);
    waiter->wakeup.status = status;
}

/* Waiters that have their statuses and are yet to be fired, in order. */
struct weft__wake_list {
    struct weft__waiter *first, *last;
};

/* Dequeues the waiter, and adds it to `wakes` for weft__unlock_and_fire. */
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

/* The slow path of weft__waiters_match, which claims selects as task/claim.h describes. */
struct weft__waiter *weft__waiters_match_branches(struct weft__waiters *queue,
                                                  const struct weft__waiter *own,
                                                  struct weft__wake_list *wakes);

/* Finds the first waiter whose operation the caller may complete, and adds it to `wakes` with the
 * status 0. Gives that waiter, whose value the caller must then transfer, or NULL. `own` is the
 * caller's waiter, if it has one. */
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
