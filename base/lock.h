/* A small lock for short sections: it spins briefly, then sleeps on a futex.
 *
 * Zero is unlocked. Memory that holds a lock may be freed as soon as its next holder has it: all
 * that an unlocker does afterwards is a futex wake, which is harmless on any address. */
#pragma once

#include "base/atomics.h"
#include "base/futex.h"
#include "base/hints.h"

enum {
    WEFT__UNLOCKED,
    WEFT__LOCKED,
    WEFT__LOCKED_WITH_SLEEPERS
};

struct weft__lock {
    WEFT__ATOMIC(uint32_t) state;
};

void weft__lock_contended(struct weft__lock *lock);

static inline bool weft__try_lock(struct weft__lock *lock)
{
    uint32_t expected = WEFT__UNLOCKED;

    /* Pairs with the release in weft__unlock. */
    return weft__cas(&lock->state, &expected, WEFT__LOCKED, ACQUIRE, RELAXED);
}

static inline void weft__lock(struct weft__lock *lock)
{
    if (weft__unlikely(!weft__try_lock(lock)))
        weft__lock_contended(lock);
}

static inline void weft__unlock(struct weft__lock *lock)
{
    /* Pairs with the acquire of the next holder. */
    if (weft__unlikely(weft__exchange(&lock->state, WEFT__UNLOCKED, RELEASE) != WEFT__LOCKED))
        weft__futex_wake(&lock->state, 1);
}
