/* The read-write lock: permits of which a reader takes one, and a writer all. */
#include "base/misuse.h"
#include "sync/permits.h"

#include <weft/lock.h>

#define READER 1
#define WRITER ((int64_t)WEFT_SEMAPHORE_MAX)
#define REQUEST(lock, count) \
    (&(struct weft__permit_request){WEFT__STATE_OF(struct weft__permits, lock), count, -WRITER})

static int64_t permits_taken(weft_rwlock *lock)
{
    return -weft__permits_balance(WEFT__STATE_OF(struct weft__permits, lock));
}

WEFT_ASYNC_DEFINE(int, weft_rwlock_read, ((weft_rwlock *, lock)), WEFT__WAITER_LOCALS)
{
    WEFT__WAIT(&weft__taking_permits, REQUEST(self->lock, READER));
}

int weft_rwlock_try_read(weft_rwlock *lock)
{
    return weft__permits_try_take(REQUEST(lock, READER));
}

int weft_rwlock_read_wait(weft_rwlock *lock, weft_time timeout)
{
    return weft__wait_blocking(&weft__taking_permits, REQUEST(lock, READER), timeout);
}

void weft_rwlock_read_unlock(weft_rwlock *lock)
{
    int64_t taken = permits_taken(lock);

    if (taken == 0 || taken == WRITER)
        weft__misuse("weft_rwlock_read_unlock",
                     "the lock has no reader; unlock it once for each read lock that gave 0");
    weft__permits_give(REQUEST(lock, READER));
}

WEFT_ASYNC_DEFINE(int, weft_rwlock_write, ((weft_rwlock *, lock)), WEFT__WAITER_LOCALS)
{
    WEFT__WAIT(&weft__taking_permits, REQUEST(self->lock, WRITER));
}

int weft_rwlock_try_write(weft_rwlock *lock)
{
    return weft__permits_try_take(REQUEST(lock, WRITER));
}

int weft_rwlock_write_wait(weft_rwlock *lock, weft_time timeout)
{
    return weft__wait_blocking(&weft__taking_permits, REQUEST(lock, WRITER), timeout);
}

void weft_rwlock_write_unlock(weft_rwlock *lock)
{
    if (permits_taken(lock) != WRITER)
        weft__misuse("weft_rwlock_write_unlock",
                     "the lock has no writer; unlock it once for each write lock that gave 0");
    weft__permits_give(REQUEST(lock, WRITER));
}
