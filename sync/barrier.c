/* The barrier. Its lock guards all of it, and any thread may use one.
 *
 * Each party counts itself and parks. The last resets the count for the next round, completes the
 * others with 0, and gets 1 itself. A party that withdraws is no longer counted. */
#include "sync/wait.h"

#include <weft/event.h>

struct __attribute__((may_alias)) barrier {
    struct weft__lock lock;
    unsigned parties, arrived;
    struct weft__waiters waiters;
};

int weft_barrier_init(weft_barrier *barrier, unsigned parties)
{
    *WEFT__STATE_OF(struct barrier, barrier) = (struct barrier){.parties = parties};
    return parties > 0 ? 0 : -EINVAL;
}

static int attempt(void *request, struct weft__waiter *waiter, bool again)
{
    struct barrier *barrier = request;
    struct weft__wake_list wakes = {NULL, NULL};
    int status = 1;

    (void)again;
    if (barrier->parties == 0)
        return -EINVAL;
    weft__lock(&barrier->lock);
    if (++barrier->arrived < barrier->parties) {
        status = weft__waiters_park(&barrier->waiters, waiter);
    } else {
        barrier->arrived = 0;
        weft__waiters_wake_all_later(&barrier->waiters, 0, &wakes);
    }
    weft__unlock_and_fire(&barrier->lock, &wakes);
    return status;
}

static bool withdraw(void *request, struct weft__waiter *waiter)
{
    struct barrier *barrier = request;

    weft__lock(&barrier->lock);
    bool removed = weft__waiters_remove(&barrier->waiters, waiter);
    barrier->arrived -= removed;
    weft__unlock(&barrier->lock);
    return removed;
}

static const struct weft__wait_methods arriving = {.attempt = attempt, .withdraw = withdraw};

WEFT_ASYNC_DEFINE(int, weft_barrier_arrive, ((weft_barrier *, barrier)), WEFT__WAITER_LOCALS)
{
    WEFT__WAIT(&arriving, self->barrier);
}

int weft_barrier_arrive_wait(weft_barrier *barrier, weft_time timeout)
{
    return weft__wait_blocking(&arriving, barrier, timeout);
}
