/** @file
 * Waiting for something to happen: notify, barrier, wait group and once.
 *
 * Each lives wherever its user puts it, belongs to no runtime and needs no destruction. It must not
 * move while it is in use. A waiter sees everything written before the call that released it.
 *
 * A `_wait` form blocks a plain thread for at most `timeout`, and also gives `-ETIMEDOUT`, or
 * `-EDEADLK` on a worker.
 */
#pragma once

#include <weft/async.h>
#include <weft/clock.h>

WEFT__BEGIN_DECLS

/** Wakes waiters, and carries no data. Zero is ready for use. */
typedef struct weft_notify {
    WEFT__WORD_ALIGNED uint64_t weft__opaque[5]; /**< Private. */
} weft_notify;

/** Wakes the longest waiter. If there is none, the next wait ends at once; such calls do not add
 * up. Any thread. */
WEFT__API void weft_notify_one(weft_notify *notify);

/** Wakes everyone who waits now, and starts a new epoch. Any thread. */
WEFT__API void weft_notify_all(weft_notify *notify);

/** Gives the current epoch. Read it before checking a condition, and wait with
 * weft_notified_since(), so as not to miss a weft_notify_all() in between. Any thread. */
WEFT__API uint64_t weft_notify_epoch(weft_notify *notify);

/** Awaitable: waits to be notified. Gives 0, or the cancellation error, which uses up nothing. */
WEFT__AWAITABLE(int, weft_notified, ((weft_notify *, notify)));

/** Awaitable: like weft_notified(), but also ends at once if `epoch` is over. */
WEFT__AWAITABLE(int, weft_notified_since, ((weft_notify *, notify), (uint64_t, epoch)));

/** The `_wait` form of weft_notified_since(). */
WEFT__API int weft_notified_since_wait(weft_notify *notify, uint64_t epoch, weft_time timeout);

/** A meeting point for a fixed number of parties, which can be used again and again. */
typedef struct weft_barrier {
    WEFT__WORD_ALIGNED uint64_t weft__opaque[5]; /**< Private. */
} weft_barrier;

/** Readies a barrier that nobody is using. Returns 0, or `-EINVAL` if `parties` is 0. */
WEFT__API int weft_barrier_init(weft_barrier *barrier, unsigned parties);

/** Awaitable: waits until all parties have arrived. Gives 1 to the last and 0 to the others;
 * `-EINVAL` for a barrier that is only zeroed; or the cancellation error, which takes the arrival
 * back. */
WEFT__AWAITABLE(int, weft_barrier_arrive, ((weft_barrier *, barrier)));

/** The `_wait` form of weft_barrier_arrive(). */
WEFT__API int weft_barrier_arrive_wait(weft_barrier *barrier, weft_time timeout);

/** A count of unfinished work. Zero is ready for use. A joiner may free it as soon as it returns.
 */
typedef struct weft_wait_group {
    WEFT__WORD_ALIGNED uint64_t weft__opaque[5]; /**< Private. */
} weft_wait_group;

/** Adds `count` pieces of work. Any thread. */
WEFT__API void weft_wait_group_add(weft_wait_group *group, unsigned count);

/** Ends one piece of work. If there is none, aborts with a message. Any thread. */
WEFT__API void weft_wait_group_done(weft_wait_group *group);

/** Awaitable: gives 0 once no work is left, or the cancellation error. */
WEFT__AWAITABLE(int, weft_wait_group_join, ((weft_wait_group *, group)));

/** The `_wait` form of weft_wait_group_join(). */
WEFT__API int weft_wait_group_join_wait(weft_wait_group *group, weft_time timeout);

/** Guards a set-up that may await, and must succeed only once. Zero has not run. */
typedef struct weft_once {
    WEFT__WORD_ALIGNED uint64_t weft__opaque[5]; /**< Private. */
} weft_once;

/** Awaitable: runs `call`, which gives an `int`, unless a call on this `once` has succeeded. Others
 * wait meanwhile. Gives 0 once one has given 0 or more. Otherwise it gives this call's negative
 * result, `-ENOMEM` if it was abandoned, or the cancellation error, and the next caller tries.
 * A call that is not needed is never entered. */
#define weft_once_run(once, call)                                                                  \
    ({                                                                                             \
        WEFT__AUTO weft__set_up = (call);                                                          \
        WEFT__ASSERT(WEFT__IS(weft__set_up.weft__result[0], int *),                                \
                     "weft_once_run needs a call that gives an int");                              \
        WEFT__HEADED(weft_once *, weft__set_up)                                                    \
        weft__guarded = {WEFT__POINTER_TO(weft_once *, once, "pass a weft_once *"), weft__set_up}; \
        WEFT__WRAPPER_CALL(int *, weft__guarded, weft__once_step, "weft_once_run",                 \
                           WEFT__BUILT_IN | WEFT__SEES_ABANDONMENT, 1);                            \
    })

/** Says whether a call has succeeded; if so, the caller sees what it wrote. Any thread. */
WEFT__API bool weft_once_is_done(const weft_once *once);

/** @cond */
WEFT__API weft__step weft__once_step(weft__frame *frame, void *awaited_result);
/** @endcond */

WEFT__END_DECLS
