/* Taking and giving permits. */
#include "sync/permits.h"

#include <weft/lock.h>

enum {
    QUEUED = 1 << 0,
    CLOSED = 1 << 1,
    PERMIT = 1 << 2,
};

static int64_t balance_of(int64_t state)
{
    return state >> 2;
}

static bool has_enough(int64_t state, uint64_t count, int64_t floor)
{
    return balance_of(state) - floor >= (int64_t)count;
}

int64_t weft__permits_balance(const struct weft__permits *permits)
{
    return balance_of(weft__load(&permits->state, RELAXED));
}

/* Takes the permits if it can. If not, it sets the bits in `otherwise` and gives -EAGAIN.
 * `otherwise` is 0, or QUEUED if the caller holds the lock. */
static int take_or_mark(const struct weft__permit_request *request, int64_t otherwise)
{
    struct weft__permits *permits = request->permits;
    int64_t seen = weft__load(&permits->state, RELAXED);

    for (;;) {
        bool takes = !(seen & QUEUED) && has_enough(seen, request->count, request->floor);

        if (seen & CLOSED)
            return -EPIPE;
        if (!takes && !otherwise)
            return -EAGAIN;
        /* Pairs with the releases in weft__permits_give and grant. Setting QUEUED acquires too, and
         * the lock passes that on to each waiter that is granted permits later. */
        if (weft__cas(&permits->state, &seen,
                      takes ? seen - (int64_t)request->count * PERMIT : seen | otherwise, ACQUIRE,
                      RELAXED))
            return takes ? 0 : -EAGAIN;
    }
}

int weft__permits_try_take(const struct weft__permit_request *request)
{
    return request->count > WEFT_SEMAPHORE_MAX ? -EINVAL : take_or_mark(request, 0);
}

/* The caller holds the lock, and QUEUED is set. Adds `count` permits, and grants them to waiters
 * from the front for as long as there are enough. */
static void grant(struct weft__permits *permits, uint64_t count, int64_t floor,
                  struct weft__wake_list *wakes)
{
    int64_t state = weft__load(&permits->state, RELAXED) + (int64_t)count * PERMIT;
    struct weft__waiter *first;

    while ((first = permits->waiters.first) && has_enough(state, first->permits, floor)) {
        state -= (int64_t)first->permits * PERMIT;
        weft__waiters_wake_later(&permits->waiters, first, 0, wakes);
    }
    /* Pairs with take_or_mark. */
    weft__store(&permits->state, first ? state : state & ~(int64_t)QUEUED, RELEASE);
}

/* Returns false, without giving, if the waiters have all gone. If it gave the permits then, another
 * thread could take them and free the object before this one had unlocked it. */
WEFT__OUT_OF_LINE static bool give_to_waiters(const struct weft__permit_request *request)
{
    struct weft__permits *permits = request->permits;
    struct weft__wake_list wakes = {NULL, NULL};

    weft__lock(&permits->lock);
    bool has_waiters = permits->waiters.first;
    if (has_waiters)
        grant(permits, request->count, request->floor, &wakes);
    weft__unlock_and_fire(&permits->lock, &wakes);
    return has_waiters;
}

void weft__permits_give(const struct weft__permit_request *request)
{
    struct weft__permits *permits = request->permits;

    for (;;) {
        int64_t seen = weft__load(&permits->state, RELAXED);

        /* Pairs with take_or_mark. */
        if (seen & QUEUED ? give_to_waiters(request)
                          : weft__cas(&permits->state, &seen,
                                      seen + (int64_t)request->count * PERMIT, RELEASE, RELAXED))
            return;
    }
}

void weft__permits_close(struct weft__permits *permits)
{
    struct weft__wake_list wakes = {NULL, NULL};

    weft__lock(&permits->lock);
    weft__fetch_or(&permits->state, CLOSED, RELAXED);
    weft__fetch_and(&permits->state, ~(int64_t)QUEUED, RELAXED);
    weft__waiters_wake_all_later(&permits->waiters, -EPIPE, &wakes);
    weft__unlock_and_fire(&permits->lock, &wakes);
}

static int attempt(void *erased, struct weft__waiter *waiter, bool again)
{
    const struct weft__permit_request *request = erased;
    struct weft__permits *permits = request->permits;
    int status = weft__permits_try_take(request);

    (void)again;
    if (status == 0 || status == -EINVAL)
        return status;
    waiter->permits = request->count;
    weft__lock(&permits->lock);
    status = take_or_mark(request, QUEUED);
    if (status == -EAGAIN)
        status = weft__waiters_park(&permits->waiters, waiter);
    weft__unlock(&permits->lock);
    return status;
}

/* The waiters behind this one may want fewer permits, so they may be able to go on now. */
static bool withdraw(void *erased, struct weft__waiter *waiter)
{
    const struct weft__permit_request *request = erased;
    struct weft__permits *permits = request->permits;
    struct weft__wake_list wakes = {NULL, NULL};

    weft__lock(&permits->lock);
    bool removed = weft__waiters_remove(&permits->waiters, waiter);
    if (removed)
        grant(permits, 0, request->floor, &wakes);
    weft__unlock_and_fire(&permits->lock, &wakes);
    return removed;
}

const struct weft__wait_methods weft__taking_permits = {.attempt = attempt, .withdraw = withdraw};
