/* A task's state word. Each transition is one atomic step that says what to do next.
 *
 * Whoever sets ACTIVE owns the task: it alone may queue it, poll it or read its frames, until it
 * hands the task on or clears the bit. So a task is in at most one queue, and a poll starts with no
 * write. A wake-up that finds ACTIVE leaves NOTIFIED, and the owner cannot then clear ACTIVE.
 *
 * An unfinished task holds a reference to itself; the handle and each waker hold one more. */
#pragma once

#include "base/atomics.h"

enum {
    WEFT__ACTIVE = 1 << 0,      /* stays set once the task is done */
    WEFT__NOTIFIED = 1 << 1,    /* must be polled again */
    WEFT__INTERRUPTED = 1 << 2, /* a region was cancelled, or the wake-up is being timed */
    WEFT__DONE = 1 << 3,        /* the result belongs to the handle */
    WEFT__HANDLE = 1 << 4,      /* somebody wants the result */
    WEFT__JOINING = 1 << 5,     /* `joiner` belongs to whoever sets DONE */
    WEFT__REFERENCE = 1 << 6,
};

/* Says whether the caller now owns the task and must schedule it. `extra` is 0 or INTERRUPTED. */
static inline bool weft__state_wake(uint32_t *state, uint32_t extra)
{
    uint32_t seen = weft__load(state, RELAXED);

    /* Always a write: it releases the waker's news to weft__state_begin_poll, and acquires the
     * task from weft__state_suspend. */
    while (!weft__cas(state, &seen,
                      seen | extra | (seen & WEFT__ACTIVE ? WEFT__NOTIFIED : WEFT__ACTIVE), ACQ_REL,
                      RELAXED)) {
    }
    return !(seen & WEFT__ACTIVE);
}

/* Owner only. Says whether the task was interrupted. */
static inline bool weft__state_begin_poll(uint32_t *state)
{
    if (!(weft__load(state, RELAXED) & (WEFT__NOTIFIED | WEFT__INTERRUPTED)))
        return false;
    /* Pairs with weft__state_wake. */
    return weft__fetch_and(state, ~(uint32_t)(WEFT__NOTIFIED | WEFT__INTERRUPTED), ACQUIRE) &
           WEFT__INTERRUPTED;
}

/* Owner only. Returns false if a wake-up came, and the caller still owns the task. */
static inline bool weft__state_suspend(uint32_t *state)
{
    uint32_t seen = weft__load(state, RELAXED);

    while (!(seen & WEFT__NOTIFIED)) {
        /* Pairs with weft__state_wake and weft__state_try_own. */
        if (weft__cas(state, &seen, seen & ~(uint32_t)WEFT__ACTIVE, RELEASE, RELAXED))
            return true;
    }
    return false;
}

/* Takes a suspended task without waking it. The caller ends with weft__state_suspend. */
static inline bool weft__state_try_own(uint32_t *state)
{
    /* Pairs with weft__state_suspend. */
    return !(weft__fetch_or(state, WEFT__ACTIVE, ACQUIRE) & WEFT__ACTIVE);
}

enum weft__after_finish {
    WEFT__FINISH_NOTHING,     /* the handle has the task; do not touch it again */
    WEFT__FINISH_FIRE_JOINER, /* the joiner keeps the task alive until it is fired */
    WEFT__FINISH_DROP_RESULT, /* then release the task's own reference */
};

/* Owner only. */
static inline enum weft__after_finish weft__state_finish(uint32_t *state)
{
    /* This load, and a failed exchange, pair with the release in weft__state_drop_handle. */
    uint32_t seen = weft__load(state, ACQUIRE);

    while (seen & WEFT__HANDLE) {
        /* Releases the result to the handle, and acquires `joiner` from weft__state_begin_join. */
        if (weft__cas(state, &seen, (seen | WEFT__DONE) - WEFT__REFERENCE, ACQ_REL, ACQUIRE))
            return seen & WEFT__JOINING ? WEFT__FINISH_FIRE_JOINER : WEFT__FINISH_NOTHING;
    }
    return WEFT__FINISH_DROP_RESULT;
}

static inline bool weft__state_is_done(const uint32_t *state)
{
    /* Pairs with weft__state_finish. */
    return weft__load(state, ACQUIRE) & WEFT__DONE;
}

/* Handle only, after writing `joiner`. Returns false if the task is done already. */
static inline bool weft__state_begin_join(uint32_t *state)
{
    /* Pairs with weft__state_finish in both directions. */
    return !(weft__fetch_or(state, WEFT__JOINING, ACQ_REL) & WEFT__DONE);
}

/* Handle only. Returns false if it is too late, and the joiner will be fired. */
static inline bool weft__state_withdraw_join(uint32_t *state)
{
    return !(weft__fetch_and(state, ~(uint32_t)WEFT__JOINING, RELAXED) & WEFT__DONE);
}

/* Handle only. Says whether the task is done, which leaves the result to the caller. */
static inline bool weft__state_drop_handle(uint32_t *state)
{
    /* Pairs with weft__state_finish in both directions: whichever comes second drops the result,
     * and sees what the other has written. */
    return weft__fetch_and(state, ~(uint32_t)WEFT__HANDLE, ACQ_REL) & WEFT__DONE;
}

/* Handle only. Says whether the task is done and nobody else holds it. Nobody can then gain a
 * reference, so the last needs no atomic step. */
static inline bool weft__state_is_only_result(const uint32_t *state)
{
    const uint32_t stale = WEFT__NOTIFIED | WEFT__INTERRUPTED;

    /* Pairs with weft__state_finish, and with the release of each other reference. */
    return (weft__load(state, ACQUIRE) & ~stale) ==
           (WEFT__ACTIVE | WEFT__DONE | WEFT__HANDLE | WEFT__REFERENCE);
}

/* Handle only, after weft__state_is_only_result. */
static inline void weft__state_clear(uint32_t *state)
{
    weft__store(state, 0, RELAXED);
}

/* For a block that may be free. Fails for a task that is done. */
static inline bool weft__state_try_retain(uint32_t *state)
{
    uint32_t seen = weft__load(state, RELAXED);

    while (seen >= WEFT__REFERENCE && !(seen & WEFT__DONE)) {
        /* Pairs with the store that starts the task's life. */
        if (weft__cas(state, &seen, seen + WEFT__REFERENCE, ACQUIRE, RELAXED))
            return true;
    }
    return false;
}

/* Says whether that was the last reference. */
static inline bool weft__state_release(uint32_t *state)
{
    /* Every release pairs with the last, which frees. */
    return weft__fetch_sub(state, WEFT__REFERENCE, ACQ_REL) < 2 * WEFT__REFERENCE;
}
