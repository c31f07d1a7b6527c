/* A task's state word. Each transition is one atomic operation, whose result tells the caller what
 * to do next.
 *
 *   idle                   no thread owns the task, and it is in no queue
 *   ACTIVE                 one thread owns it, and it is queued or being polled
 *   ACTIVE and NOTIFIED    the same, and it has been woken since its last poll began
 *   ACTIVE and DONE        it has ended, and its result waits for the handle
 *
 * Waking and polling:
 *
 * 1. A waker that finds the task idle sets ACTIVE. It now owns the task, and queues it. Ownership
 *    travels with the task through the queues, so a task is in at most one of them.
 * 2. A waker that finds ACTIVE sets NOTIFIED instead, and does nothing more.
 * 3. Before a poll, the owner clears NOTIFIED. Usually the bit is not set, and nothing is written.
 * 4. After a poll that waits, the owner clears ACTIVE, unless NOTIFIED is set again. In that case
 *    it keeps the task and queues it, so no wake-up is lost.
 *
 * Joining:
 *
 * 1. The handle's holder writes the task's `joiner`, and sets JOINING. If DONE was set already, it
 *    takes the result at once.
 * 2. When the task ends, the owner sets DONE. If JOINING was set, the owner fires `joiner`.
 * 3. A joiner that gives up clears JOINING. If DONE was set already, the owner is about to fire
 *    `joiner`, so the joiner must keep waiting.
 *
 * The bits from WEFT__REFERENCE upwards count references. A task that has not ended holds one to
 * itself, and its handle and each waker hold one more. */
#pragma once

#include "base/atomics.h"

enum {
    WEFT__ACTIVE = 1 << 0,      /* stays set once the task is done */
    WEFT__NOTIFIED = 1 << 1,    /* the owner must poll the task again */
    WEFT__INTERRUPTED = 1 << 2, /* a region was cancelled, or the wake-up is being timed */
    WEFT__DONE = 1 << 3,        /* the result belongs to the handle */
    WEFT__HANDLE = 1 << 4,      /* a join handle exists, so the result is wanted */
    WEFT__JOINING = 1 << 5,     /* the thread that sets DONE must fire `joiner` */
    WEFT__REFERENCE = 1 << 6,
};

/* Says whether the caller now owns the task and must schedule it. `extra` is 0 or INTERRUPTED. */
static inline bool weft__state_wake(uint32_t *state, uint32_t extra)
{
    uint32_t seen = weft__load(state, RELAXED);

    /* This writes even if no bit changes. The release pairs with weft__state_begin_poll, so that
     * the next poll sees what the waker did. The acquire pairs with weft__state_suspend, so that a
     * new owner sees the task's frames. */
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

/* Makes the caller the owner of an idle task without waking it, so that a dump can read its frames.
 * After true, the caller gives the task back with weft__state_suspend. */
static inline bool weft__state_try_own(uint32_t *state)
{
    /* Pairs with weft__state_suspend. */
    return !(weft__fetch_or(state, WEFT__ACTIVE, ACQUIRE) & WEFT__ACTIVE);
}

enum weft__after_finish {
    WEFT__FINISH_NOTHING,     /* the handle now has the task; do not touch it again */
    WEFT__FINISH_FIRE_JOINER, /* fire `joiner`; the task stays alive until then */
    WEFT__FINISH_DROP_RESULT, /* drop the result, and release the task's own reference */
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

/* Handle only. Returns false if the task has just ended, in which case `joiner` will be fired. */
static inline bool weft__state_withdraw_join(uint32_t *state)
{
    return !(weft__fetch_and(state, ~(uint32_t)WEFT__JOINING, RELAXED) & WEFT__DONE);
}

/* Handle only. Says whether the task is done, in which case the caller must drop its result. */
static inline bool weft__state_drop_handle(uint32_t *state)
{
    /* Pairs with weft__state_finish in both directions: whichever comes second drops the result,
     * and sees what the other has written. */
    return weft__fetch_and(state, ~(uint32_t)WEFT__HANDLE, ACQ_REL) & WEFT__DONE;
}

/* Handle only. Says whether the task is done and the handle has the only reference. No thread can
 * then gain a reference, so the caller may free the task without an atomic read-modify-write. */
static inline bool weft__state_is_only_result(const uint32_t *state)
{
    const uint32_t stale = WEFT__NOTIFIED | WEFT__INTERRUPTED;

    /* Pairs with weft__state_finish, and with the release of each other reference. */
    return (weft__load(state, ACQUIRE) & ~stale) ==
           (WEFT__ACTIVE | WEFT__DONE | WEFT__HANDLE | WEFT__REFERENCE);
}

/* Handle only, after weft__state_is_only_result. Marks the block as free for weft__task_walk. */
static inline void weft__state_clear(uint32_t *state)
{
    weft__store(state, 0, RELAXED);
}

/* Takes a reference for weft__task_walk. Fails if the block is free, or its task is done. */
static inline bool weft__state_try_retain(uint32_t *state)
{
    uint32_t seen = weft__load(state, RELAXED);

    while (seen >= WEFT__REFERENCE && !(seen & WEFT__DONE)) {
        /* Pairs with weft__task_publish. */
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
