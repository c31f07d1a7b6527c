/* The park word, which tells a waker whether the worker needs a system call to notice new work.
 *
 * The worker:
 * 1. writes PARKED, and fences;
 * 2. checks every source of work once more;
 * 3. sleeps in its driver if it found none;
 * 4. swaps AWAKE into the word.
 *
 * A waker:
 * 1. publishes the work, and fences;
 * 2. reads the word, and if it is PARKED tries to change it;
 * 3. interrupts the driver if it made that change. So of several wakers, only one makes the system
 *    call.
 *
 * Because of the two fences, the worker sees the work or the waker sees PARKED, or both. Without
 * the worker's second check, work that was published just before PARKED would be lost. Interrupting
 * without reading the word would cost a system call for each task. */
#pragma once

#include "base/atomics.h"

enum weft__park {
    WEFT__AWAKE,
    WEFT__PARKED,
    /* Awake as well. The word holds this plus the number of the peer to watch, whose `is_watched`
     * the waker has set on this worker's behalf. */
    WEFT__WOKEN_TO_WATCH,
};

/* The worker's step 1. */
static inline void weft__park_announce(uint32_t *park)
{
    /* Pairs with the compare-and-swap in weft__park_try_wake, so that the waker sees the worker's
     * driver. */
    weft__store(park, WEFT__PARKED, RELEASE);
    weft__fence(SEQ_CST);
}

/* The worker's step 4. Returns PARKED if no waker changed the word, or else what the waker
 * wrote. */
static inline uint32_t weft__park_end(uint32_t *park)
{
    /* Pairs with weft__park_try_wake, so that the worker sees the work that the waker published. */
    return weft__exchange(park, WEFT__AWAKE, ACQUIRE);
}

/* A waker's step 2. Returns whether the caller changed the word to `as`, and so must interrupt the
 * driver. Without the fence it may miss a worker that is just parking. */
static inline bool weft__park_try_wake(uint32_t *park, uint32_t as)
{
    uint32_t parked = WEFT__PARKED;

    return weft__load(park, RELAXED) == WEFT__PARKED &&
           weft__cas(park, &parked, as, ACQ_REL, RELAXED);
}

/* Does the same after the fence. A waker must use this for work that no other worker would do. */
static inline bool weft__park_notify(uint32_t *park)
{
    weft__fence(SEQ_CST);
    return weft__park_try_wake(park, WEFT__AWAKE);
}
