/* Notify. Its lock guards all of it, and any thread may use one.
 *
 * weft_notify_one completes the first waiter, or leaves one pending notification for the next wait.
 * weft_notify_all completes every waiter, and starts a new epoch. A wait that names an earlier
 * epoch returns at once, so a caller that reads the epoch before it checks its condition misses no
 * weft_notify_all. */
#include "sync/wait.h"

#include <weft/event.h>

struct __attribute__((may_alias)) notify {
    struct weft__lock lock;
    bool is_pending; /* a weft_notify_one found no waiter */
    uint64_t epoch;
    struct weft__waiters waiters;
};

struct request {
    struct notify *notify;
    const uint64_t *epoch; /* NULL means the epoch in which the wait starts */
};

#define REQUEST(object, epoch) (&(struct request){WEFT__STATE_OF(struct notify, object), epoch})

void weft_notify_one(weft_notify *object)
{
    struct notify *notify = WEFT__STATE_OF(struct notify, object);
    struct weft__wake_list wakes = {NULL, NULL};

    weft__lock(&notify->lock);
    if (notify->waiters.first)
        weft__waiters_wake_later(&notify->waiters, notify->waiters.first, 0, &wakes);
    else
        notify->is_pending = true;
    weft__unlock_and_fire(&notify->lock, &wakes);
}

void weft_notify_all(weft_notify *object)
{
    struct notify *notify = WEFT__STATE_OF(struct notify, object);
    struct weft__wake_list wakes = {NULL, NULL};

    weft__lock(&notify->lock);
    notify->epoch++;
    weft__waiters_wake_all_later(&notify->waiters, 0, &wakes);
    weft__unlock_and_fire(&notify->lock, &wakes);
}

uint64_t weft_notify_epoch(weft_notify *object)
{
    struct notify *notify = WEFT__STATE_OF(struct notify, object);

    weft__lock(&notify->lock);
    uint64_t epoch = notify->epoch;
    weft__unlock(&notify->lock);
    return epoch;
}

static int attempt(void *erased, struct weft__waiter *waiter, bool again)
{
    const struct request *request = erased;
    struct notify *notify = request->notify;
    int status = 0;

    (void)again;
    weft__lock(&notify->lock);
    if (!request->epoch || *request->epoch == notify->epoch) {
        if (!notify->is_pending)
            status = weft__waiters_park(&notify->waiters, waiter);
        notify->is_pending = false;
    }
    weft__unlock(&notify->lock);
    return status;
}

static bool withdraw(void *request, struct weft__waiter *waiter)
{
    struct notify *notify = ((struct request *)request)->notify;

    return weft__waiters_withdraw(&notify->waiters, &notify->lock, waiter);
}

static const struct weft__wait_methods listening = {.attempt = attempt, .withdraw = withdraw};

WEFT_ASYNC_DEFINE(int, weft_notified, ((weft_notify *, notify)), WEFT__WAITER_LOCALS)
{
    WEFT__WAIT(&listening, REQUEST(self->notify, NULL));
}

WEFT_ASYNC_DEFINE(int, weft_notified_since, ((weft_notify *, notify), (uint64_t, epoch)),
                  WEFT__WAITER_LOCALS)
{
    WEFT__WAIT(&listening, REQUEST(self->notify, &self->epoch));
}

int weft_notified_since_wait(weft_notify *notify, uint64_t epoch, weft_time timeout)
{
    return weft__wait_blocking(&listening, REQUEST(notify, &epoch), timeout);
}
