/* The word that says whether a worker needs a system call to notice new work.
 *
 * A waker publishes work, fences, and reads the word. A worker writes PARKED, fences, and looks for
 * work once more. At least one sees the other's write, so work never waits beside a sleeping
 * worker. Without the second look, work published just before PARKED would be lost; waking without
 * reading the word would cost a system call for each task. Of several wakers, one wins the word and
 * makes the call. */
#pragma once

#include "base/atomics.h"

enum weft__park {
    WEFT__AWAKE,
    WEFT__PARKED,
    WEFT__CALLED, /* plus a worker's number: woken to watch that worker, which is marked as watched
                   */
};

/* The worker. It must then look at every source of work before it sleeps. */
static inline void weft__park_announce(uint32_t *park)
{
    /* Releases the worker's driver to weft__park_rouse. */
    weft__store(park, WEFT__PARKED, RELEASE);
    weft__fence(SEQ_CST);
}

/* The worker. Gives PARKED if nobody roused it, else what they wrote. */
static inline uint32_t weft__park_end(uint32_t *park)
{
    /* Pairs with weft__park_rouse, so that the work behind it is seen. */
    return weft__exchange(park, WEFT__AWAKE, ACQUIRE);
}

/* Any thread. Says whether the caller won, and must interrupt the worker's driver. */
static inline bool weft__park_rouse(uint32_t *park, uint32_t as)
{
    uint32_t parked = WEFT__PARKED;

    return weft__load(park, RELAXED) == WEFT__PARKED &&
           weft__cas(park, &parked, as, ACQ_REL, RELAXED);
}

/* The same, for a thread that has just published work that only this worker will do. */
static inline bool weft__park_notify(uint32_t *park)
{
    weft__fence(SEQ_CST);
    return weft__park_rouse(park, WEFT__AWAKE);
}
