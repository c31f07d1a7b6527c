/* The lock's waiting path. */
#include "base/lock.h"

/* The longest pause before a waiter sleeps. The models shorten this. */
#ifndef WEFT__LOCK_SPINS
#define WEFT__LOCK_SPINS 128
#endif

void weft__lock_contended(struct weft__lock *lock)
{
    /* Each load takes the cache line from the holder, which usually keeps its data there too. So
     * the pauses double, and many waiters cannot slow the holder much. */
    for (unsigned pause = 1; pause <= WEFT__LOCK_SPINS; pause *= 2) {
        for (unsigned spins = pause; spins > 0; spins--)
            weft__spin_hint();
        if (weft__load(&lock->state, RELAXED) == WEFT__UNLOCKED && weft__try_lock(lock))
            return;
    }
    /* Pairs with the release in weft__unlock. */
    while (weft__exchange(&lock->state, WEFT__LOCKED_WITH_SLEEPERS, ACQUIRE) != WEFT__UNLOCKED)
        weft__futex_wait(&lock->state, WEFT__LOCKED_WITH_SLEEPERS, UINT64_MAX);
}
