/** @file
 * Locks that may be held across an await: mutex, read-write lock and semaphore.
 *
 * Each lives wherever its user puts it, belongs to no runtime and needs no destruction. It must not
 * move while it is in use. Any task or thread may release what another acquired.
 *
 * A cancelled acquisition holds nothing. One that gives 0 holds the lock, even if its task has been
 * cancelled since. A `try_` form is for any thread, and gives `-EAGAIN` instead of waiting. A
 * `_wait` form blocks a plain thread for at most `timeout`, and also gives `-ETIMEDOUT`, or
 * `-EDEADLK` on a worker.
 */
#pragma once

#include <weft/async.h>
#include <weft/clock.h>

WEFT__BEGIN_DECLS

/** A lock with one holder. Zero is unlocked. It is not recursive.
 *
 * Waiters are served in order. A running task may take a free mutex ahead of them, but the first
 * waiter is handed the mutex once it has woken twice in vain. */
typedef struct weft_mutex {
    WEFT__WORD_ALIGNED uint64_t weft__opaque[4]; /**< Private. */
} weft_mutex;

/** Awaitable: locks the mutex. Gives 0, or the cancellation error. */
WEFT__AWAITABLE(int, weft_mutex_lock, ((weft_mutex *, mutex)));

/** The `try_` form of weft_mutex_lock(). */
WEFT__API int weft_mutex_try_lock(weft_mutex *mutex);

/** The `_wait` form of weft_mutex_lock(). */
WEFT__API int weft_mutex_lock_wait(weft_mutex *mutex, weft_time timeout);

/** Unlocks the mutex. If it is not locked, aborts with a message. Any thread. */
WEFT__API void weft_mutex_unlock(weft_mutex *mutex);

/** A lock with many readers or one writer. Zero is unlocked. It serves in order of arrival, so a
 * waiting writer holds back later readers, and a reader must not lock it again. */
typedef struct weft_rwlock {
    WEFT__WORD_ALIGNED uint64_t weft__opaque[5]; /**< Private. */
} weft_rwlock;

/** Awaitable: locks for reading. Gives 0, or the cancellation error. */
WEFT__AWAITABLE(int, weft_rwlock_read, ((weft_rwlock *, lock)));

/** The `try_` form of weft_rwlock_read(). */
WEFT__API int weft_rwlock_try_read(weft_rwlock *lock);

/** The `_wait` form of weft_rwlock_read(). */
WEFT__API int weft_rwlock_read_wait(weft_rwlock *lock, weft_time timeout);

/** Ends one reader's hold. If there is no reader, aborts with a message. Any thread. */
WEFT__API void weft_rwlock_read_unlock(weft_rwlock *lock);

/** Awaitable: locks for writing. Gives 0, or the cancellation error. */
WEFT__AWAITABLE(int, weft_rwlock_write, ((weft_rwlock *, lock)));

/** The `try_` form of weft_rwlock_write(). */
WEFT__API int weft_rwlock_try_write(weft_rwlock *lock);

/** The `_wait` form of weft_rwlock_write(). */
WEFT__API int weft_rwlock_write_wait(weft_rwlock *lock, weft_time timeout);

/** Ends the writer's hold. If there is no writer, aborts with a message. Any thread. */
WEFT__API void weft_rwlock_write_unlock(weft_rwlock *lock);

/** A count of permits. Zero has none; weft_semaphore_release() adds the first. It serves in order
 * of arrival, so a large request holds back later small ones. */
typedef struct weft_semaphore {
    WEFT__WORD_ALIGNED uint64_t weft__opaque[5]; /**< Private. */
} weft_semaphore;

/** The most permits that a semaphore can have. */
#define WEFT_SEMAPHORE_MAX ((uint64_t)1 << 60)

/** Awaitable: takes `count` permits, all at once. Gives 0; `-EPIPE` if the semaphore is closed;
 * `-EINVAL` past #WEFT_SEMAPHORE_MAX; or the cancellation error. */
WEFT__AWAITABLE(int, weft_semaphore_acquire, ((weft_semaphore *, semaphore), (uint64_t, count)));

/** The `try_` form of weft_semaphore_acquire(). */
WEFT__API int weft_semaphore_try_acquire(weft_semaphore *semaphore, uint64_t count);

/** The `_wait` form of weft_semaphore_acquire(). */
WEFT__API int weft_semaphore_acquire_wait(weft_semaphore *semaphore, uint64_t count,
                                          weft_time timeout);

/** Adds `count` permits. Past #WEFT_SEMAPHORE_MAX in all, aborts with a message. Any thread. */
WEFT__API void weft_semaphore_release(weft_semaphore *semaphore, uint64_t count);

/** Makes every acquisition give `-EPIPE`, also those that wait. Any thread. */
WEFT__API void weft_semaphore_close(weft_semaphore *semaphore);

/** Gives how many permits are free now. Any thread. */
WEFT__API uint64_t weft_semaphore_available(const weft_semaphore *semaphore);

WEFT__END_DECLS
