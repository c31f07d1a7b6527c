/* The claim, which makes sure that exactly one of a select's channel operations completes.
 *
 * Most operations take effect only while their own task polls them. They need no claim, because
 * once one branch ends, the select cancels the others before it polls them. But a waiting send or
 * receive is completed by its peer, on the peer's thread, and two peers could complete two branches
 * at once. So the select has one atomic word, its `decision`:
 *
 * 1. The word is POLLING while the task polls the branches. The task sets it to OPEN if they all
 *    wait.
 * 2. A peer that finds a waiting branch first *claims* the select, by changing the word from OPEN
 *    to the address of that branch's claim. It completes the operation only if that succeeds.
 * 3. If the claim fails, the peer wakes the operation without completing it, so that the operation
 *    tries again if it has not lost.
 * 4. At its next poll the task changes OPEN to POLLING. If it finds a claim there instead, it
 *    cancels every other branch. */
#pragma once

#include "task/strand.h"

/* The values of a select's `decision` until it holds the address of the winning claim. */
enum {
    WEFT__SELECT_OPEN,
    WEFT__SELECT_POLLING
};

/* One branch's right to win. It stays valid while the branch runs. */
struct weft__claim {
    WEFT__ATOMIC(uintptr_t) *select; /* the select's `decision`, which its branches share */
};

enum weft__claim_result {
    WEFT__CLAIM_WON,  /* the peer must now complete the operation and wake it */
    WEFT__CLAIM_LOST, /* another branch won, and this one is about to be cancelled */
    WEFT__CLAIM_BUSY, /* the select is being polled: wake the operation to try again */
};

/* In a task. Gives the claim for the operation in `frame`, if that operation is a whole branch of a
 * select, apart from regions around it. Otherwise it gives NULL. */
struct weft__claim *weft__claim_of(weft__frame *frame);

/* Any thread. The caller holds the lock of the queue that the operation waits in, which keeps the
 * claim alive. */
static inline enum weft__claim_result weft__claim_try(struct weft__claim *claim)
{
    uintptr_t seen = WEFT__SELECT_OPEN;

    /* This only picks the winner, so it can be relaxed. The operation's lock and wakeup order the
     * data. */
    if (weft__cas(claim->select, &seen, (uintptr_t)claim, RELAXED, RELAXED))
        return WEFT__CLAIM_WON;
    return seen == WEFT__SELECT_POLLING ? WEFT__CLAIM_BUSY : WEFT__CLAIM_LOST;
}

/* The select's task calls this before it polls the branches. Gives the claim that has won, or
 * NULL. */
static inline struct weft__claim *weft__select_begin_poll(uintptr_t *select)
{
    uintptr_t seen = WEFT__SELECT_OPEN;

    if (weft__cas(select, &seen, WEFT__SELECT_POLLING, RELAXED, RELAXED))
        return NULL;
    return (struct weft__claim *)seen; /* NOLINT(performance-no-int-to-ptr) */
}
