/* A count of permits that serves its waiters in order: the semaphore and the read-write lock.
 *
 * The balance starts at zero and may fall to `floor`, which is constant for each object. While
 * nobody waits, one atomic step takes or gives; otherwise the state changes only under the lock.
 * Any thread may use it. */
#pragma once

#include "sync/wait.h"

struct __attribute__((may_alias)) weft__permits {
    WEFT__ATOMIC(int64_t) state; /* the balance, above two flags */
    struct weft__lock lock;
    struct weft__waiters waiters; /* each one's `permits` is what it wants */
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
