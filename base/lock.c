/* The lock's waiting path. */
#include "base/lock.h"

/* The models shorten this. */
#ifndef WEFT__LOCK_SPINS
#define WEFT__LOCK_SPINS 200
#endif

void weft__lock_contended(struct weft__lock *lock)
{
    for (unsigned spins = WEFT__LOCK_SPINS; spins > 0; spins--) {
        weft__spin_hint();
        if (weft__load(&lock->state, RELAXED) == WEFT__UNLOCKED && weft__try_lock(lock))
            return;
    }
    /* Pairs with the release in weft__unlock. */
    while (weft__exchange(&lock->state, WEFT__LOCKED_WITH_SLEEPERS, ACQUIRE) != WEFT__UNLOCKED)
        weft__futex_wait(&lock->state, WEFT__LOCKED_WITH_SLEEPERS, UINT64_MAX);
}
