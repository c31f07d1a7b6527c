/* The wait group. Any thread may use one. Even reading its count takes the lock, so a joiner that
 * sees zero knows that the last weft_wait_group_done has finished with the memory, and may free
 * it. */
#include "base/misuse.h"
#include "sync/wait.h"

#include <weft/event.h>

struct __attribute__((may_alias)) group {
    struct weft__lock lock;
    uint64_t unfinished;
    struct weft__waiters waiters;
};

void weft_wait_group_add(weft_wait_group *object, unsigned count)
{
    struct group *group = WEFT__STATE_OF(struct group, object);

    weft__lock(&group->lock);
    group->unfinished += count;
    weft__unlock(&group->lock);
}

void weft_wait_group_done(weft_wait_group *object)
{
    struct group *group = WEFT__STATE_OF(struct group, object);
    struct weft__wake_list wakes = {NULL, NULL};

    weft__lock(&group->lock);
    if (group->unfinished == 0)
        weft__misuse("weft_wait_group_done",
                     "the group has no work left; call weft_wait_group_add before the work starts");
    if (--group->unfinished == 0)
        weft__waiters_wake_all_later(&group->waiters, 0, &wakes);
    weft__unlock_and_fire(&group->lock, &wakes);
}

static int attempt(void *request, struct weft__waiter *waiter, bool again)
{
    struct group *group = request;

    (void)again;
    weft__lock(&group->lock);
    int status = group->unfinished == 0 ? 0 : weft__waiters_park(&group->waiters, waiter);
    weft__unlock(&group->lock);
    return status;
}

static bool withdraw(void *request, struct weft__waiter *waiter)
{
    struct group *group = request;

    return weft__waiters_withdraw(&group->waiters, &group->lock, waiter);
}

static const struct weft__wait_methods joining = {.attempt = attempt, .withdraw = withdraw};

WEFT_ASYNC_DEFINE(int, weft_wait_group_join, ((weft_wait_group *, group)), WEFT__WAITER_LOCALS)
{
    WEFT__WAIT(&joining, self->group);
}

int weft_wait_group_join_wait(weft_wait_group *group, weft_time timeout)
{
    return weft__wait_blocking(&joining, group, timeout);
}
