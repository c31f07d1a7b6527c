/* Lets another thread decide a select, so that exactly one of its channel branches completes.
 *
 * An operation that finishes only in its own poll needs none of this: once a branch ends, the
 * others are cancelled before they run. It is for an operation that a peer completes while it
 * waits. */
#pragma once

#include "task/strand.h"

/* Or, once won, the address of the winner's claim. */
enum {
    WEFT__SELECT_OPEN,
    WEFT__SELECT_POLLING
};

/* One branch's right to win. It stays valid while the branch runs. */
struct weft__claim {
    WEFT__ATOMIC(uintptr_t) *select; /* the same for every branch of one select */
};

enum weft__claim_result {
    WEFT__CLAIM_WON,  /* the peer must now complete the operation and wake it */
    WEFT__CLAIM_LOST, /* another branch won, and this one is about to be cancelled */
    WEFT__CLAIM_BUSY, /* the select is being polled: wake the operation, so that it looks again */
};

/* In a task. Gives the claim of the select branch that consists of `frame`'s call, with at most
 * regions around it; otherwise NULL. */
struct weft__claim *weft__claim_of(weft__frame *frame);

/* Any thread, under the lock that keeps the operation waiting. */
static inline enum weft__claim_result weft__claim_try(struct weft__claim *claim)
{
    uintptr_t seen = WEFT__SELECT_OPEN;

    /* It only picks the winner; the operation's own lock and wakeup carry the data. */
    if (weft__cas(claim->select, &seen, (uintptr_t)claim, RELAXED, RELAXED))
        return WEFT__CLAIM_WON;
    return seen == WEFT__SELECT_POLLING ? WEFT__CLAIM_BUSY : WEFT__CLAIM_LOST;
}

/* The select's task, before a poll. Gives the claim that has won, or NULL. */
static inline struct weft__claim *weft__select_begin_poll(uintptr_t *select)
{
    uintptr_t seen = WEFT__SELECT_OPEN;

    if (weft__cas(select, &seen, WEFT__SELECT_POLLING, RELAXED, RELAXED))
        return NULL;
    return (struct weft__claim *)seen; /* NOLINT(performance-no-int-to-ptr) */
}
