/* The mutex. Any thread may use one.
 *
 * Handing the mutex to a waiter at each unlock would cost a task switch each time. So running tasks
 * may overtake the waiters, up to a limit:
 *
 * 1. A locker sets HELD. If it was set already, the locker sets QUEUED and parks.
 * 2. An unlock that finds QUEUED frees the mutex, sets WOKEN, and wakes the first waiter to try
 *    again. While WOKEN is set, an unlock wakes no other waiter.
 * 3. The woken waiter clears WOKEN. If the mutex has been taken meanwhile, the waiter counts a loss
 *    and goes back to the front of the queue.
 * 4. Once the first waiter has lost WEFT__MUTEX_MOST_LOSSES times, an unlock hands it the mutex
 *    still locked. */
#include "base/misuse.h"
#include "sync/wait.h"

#include <weft/lock.h>

/* The models lower this. */
#ifndef WEFT__MUTEX_MOST_LOSSES
#define WEFT__MUTEX_MOST_LOSSES 2
#endif

enum {
    HELD = 1 << 0,
    QUEUED = 1 << 1, /* there are waiters; changes under the lock */
    WOKEN = 1 << 2,  /* a waiter is on its way to try again, and will clear this */
};

struct __attribute__((may_alias)) mutex {
    WEFT__ATOMIC(uint32_t) state;
    struct weft__lock lock;
    struct weft__waiters waiters;
};

static inline bool try_lock(struct mutex *mutex)
{
    /* Pairs with the releases in unlock and unlock_and_wake. */
    return !(weft__fetch_or(&mutex->state, HELD, ACQUIRE) & HELD);
}

/* Returns false, without unlocking the mutex, if the waiters have all withdrawn. If it unlocked
 * then, the next holder could free the mutex before this thread had released `lock`. */
WEFT__OUT_OF_LINE static bool unlock_and_wake(struct mutex *mutex)
{
    struct weft__wake_list wakes = {NULL, NULL};

    weft__lock(&mutex->lock);
    struct weft__waiter *first = mutex->waiters.first;
    if (first) {
        bool is_starving = first->losses >= WEFT__MUTEX_MOST_LOSSES;

        weft__waiters_wake_later(&mutex->waiters, first, is_starving ? 0 : WEFT__TRY_AGAIN, &wakes);
        /* No other thread can change the state now, so a store is enough. Pairs with try_lock. */
        weft__store(&mutex->state,
                    (is_starving ? HELD : WOKEN) | (mutex->waiters.first ? QUEUED : 0), RELEASE);
    }
    weft__unlock_and_fire(&mutex->lock, &wakes);
    return first;
}

static inline void unlock(struct mutex *mutex)
{
    for (;;) {
        uint32_t seen = weft__load(&mutex->state, RELAXED);

        if (weft__unlikely(!(seen & HELD)))
            weft__misuse("weft_mutex_unlock", "the mutex is not locked; unlock it once for each "
                                              "lock that gave 0");
        /* Pairs with try_lock and lock_or_mark. */
        if (weft__unlikely(seen == (HELD | QUEUED))
                ? unlock_and_wake(mutex)
                : weft__cas(&mutex->state, &seen, seen & ~(uint32_t)HELD, RELEASE, RELAXED))
            return;
    }
}

/* Takes the mutex if it is free, and says whether it did. Otherwise it sets the bits in `if_held`,
 * which must be 0 unless the caller holds `lock`. Either way it clears the bits in `clear`. */
static bool lock_or_mark(struct mutex *mutex, uint32_t if_held, uint32_t clear)
{
    uint32_t seen = weft__load(&mutex->state, RELAXED);

    /* Pairs with unlock. */
    while (!weft__cas(&mutex->state, &seen, (seen & ~clear) | (seen & HELD ? if_held : HELD),
                      ACQUIRE, RELAXED)) {
    }
    return !(seen & HELD);
}

WEFT__OUT_OF_LINE static int lock_or_park(struct mutex *mutex, struct weft__waiter *waiter,
                                          bool again)
{
    int status = 0;

    waiter->losses = again ? waiter->losses + 1 : 0;
    weft__lock(&mutex->lock);
    if (!lock_or_mark(mutex, QUEUED, again ? WOKEN : 0))
        status = again ? weft__waiters_park_first(&mutex->waiters, waiter)
                       : weft__waiters_park(&mutex->waiters, waiter);
    weft__unlock(&mutex->lock);
    return status;
}

WEFT__INLINE int attempt(void *request, struct weft__waiter *waiter, bool again)
{
    return !again && try_lock(request) ? 0 : lock_or_park(request, waiter, again);
}

static bool withdraw(void *request, struct weft__waiter *waiter)
{
    struct mutex *mutex = request;

    weft__lock(&mutex->lock);
    bool removed = weft__waiters_remove(&mutex->waiters, waiter);
    if (removed && !mutex->waiters.first)
        weft__fetch_and(&mutex->state, ~(uint32_t)QUEUED, RELAXED);
    weft__unlock(&mutex->lock);
    return removed;
}

/* A cancelled waiter clears WOKEN, so that the next unlock wakes another. If the mutex is free
 * there may be no next unlock, so this locks and unlocks it. */
static void decline(void *request)
{
    if (lock_or_mark(request, 0, WOKEN))
        unlock(request);
}

static const struct weft__wait_methods locking = {
    .attempt = attempt, .withdraw = withdraw, .decline = decline};

WEFT__OUT_OF_LINE static weft__step poll_lock(weft__frame *frame, void *result, weft_mutex *mutex)
{
    return weft__wait_step(frame, result, &locking, mutex);
}

WEFT_ASYNC_DEFINE(int, weft_mutex_lock, ((weft_mutex *, mutex)), WEFT__WAITER_LOCALS)
{
    struct weft__context *here = weft__here;
    weft__frame *frame = &self->weft__header;

    if (weft__wait_allows_fast_path(frame, here) &&
        try_lock(WEFT__STATE_OF(struct mutex, self->mutex))) {
        here->budget--;
        return weft__wait_end(frame, &self->weft__result, 0);
    }
    frame->line = __LINE__;
    return poll_lock(frame, &self->weft__result, self->mutex);
}

int weft_mutex_try_lock(weft_mutex *mutex)
{
    return try_lock(WEFT__STATE_OF(struct mutex, mutex)) ? 0 : -EAGAIN;
}

int weft_mutex_lock_wait(weft_mutex *mutex, weft_time timeout)
{
    return weft__wait_blocking(&locking, mutex, timeout);
}

void weft_mutex_unlock(weft_mutex *mutex)
{
    unlock(WEFT__STATE_OF(struct mutex, mutex));
}
