/* The semaphore: permits whose balance never falls below zero. */
#include "base/misuse.h"
#include "sync/permits.h"

#include <weft/lock.h>

#define REQUEST(semaphore, count) \
    (&(struct weft__permit_request){WEFT__STATE_OF(struct weft__permits, semaphore), count, 0})

WEFT_ASYNC_DEFINE(int, weft_semaphore_acquire, ((weft_semaphore *, semaphore), (uint64_t, count)),
                  WEFT__WAITER_LOCALS)
{
    WEFT__WAIT(&weft__taking_permits, REQUEST(self->semaphore, self->count));
}

int weft_semaphore_try_acquire(weft_semaphore *semaphore, uint64_t count)
{
    return weft__permits_try_take(REQUEST(semaphore, count));
}

int weft_semaphore_acquire_wait(weft_semaphore *semaphore, uint64_t count, weft_time timeout)
{
    return weft__wait_blocking(&weft__taking_permits, REQUEST(semaphore, count), timeout);
}

void weft_semaphore_release(weft_semaphore *semaphore, uint64_t count)
{
    if (count > WEFT_SEMAPHORE_MAX ||
        weft_semaphore_available(semaphore) + count > WEFT_SEMAPHORE_MAX)
        weft__misuse("weft_semaphore_release",
                     "that makes more than WEFT_SEMAPHORE_MAX permits; check the count");
    weft__permits_give(REQUEST(semaphore, count));
}

void weft_semaphore_close(weft_semaphore *semaphore)
{
    weft__permits_close(WEFT__STATE_OF(struct weft__permits, semaphore));
}

uint64_t weft_semaphore_available(const weft_semaphore *semaphore)
{
    return (uint64_t)weft__permits_balance((const struct weft__permits *)(const void *)semaphore);
}
