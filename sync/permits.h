/* A count of permits that is granted to waiters in order. The semaphore and the read-write lock are
 * built on it, and any thread may use it.
 *
 * The balance starts at zero, so that a zeroed object is valid. It may fall as far as `floor`,
 * which is 0 for a semaphore and negative for a read-write lock.
 *
 * 1. While no waiter is queued, one compare-and-swap takes or gives permits.
 * 2. A taker that finds too few takes the lock, sets QUEUED and parks.
 * 3. While QUEUED is set, the state changes only under the lock. So a new taker queues behind the
 *    others, and a giver grants permits to the waiters at the front.
 * 4. The thread that empties the queue clears QUEUED. */
#pragma once

#include "sync/wait.h"

struct __attribute__((may_alias)) weft__permits {
    WEFT__ATOMIC(int64_t) state; /* the balance, above two flags */
    struct weft__lock lock;
    struct weft__waiters waiters;
};

struct weft__permit_request {
    struct weft__permits *permits;
    uint64_t count;
    int64_t floor;
};

/* Its request is a struct weft__permit_request. */
extern const struct weft__wait_methods weft__taking_permits;

/* Gives 0, -EAGAIN, -EPIPE, or -EINVAL for more than there can ever be. */
int weft__permits_try_take(const struct weft__permit_request *request);

void weft__permits_give(const struct weft__permit_request *request);
void weft__permits_close(struct weft__permits *permits);
int64_t weft__permits_balance(const struct weft__permits *permits);
