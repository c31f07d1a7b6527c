/** @file
 * Workers: asking about them, keeping values on them, and adding and retiring them.
 */
#pragma once

#include <weft/task.h>

WEFT__BEGIN_DECLS

/** Gives the runtime of the calling task, blocking job or hook, or NULL. */
WEFT__API weft_runtime *weft_runtime_current(void);

/** Gives the calling worker's number, below weft_worker_limit(), or `-EPERM` on another thread.
 * A stealable task may be elsewhere after its next await. */
WEFT__API int weft_worker_number(void);

/** Like weft_worker_number(), but gives a reference that goes stale when this worker retires, even
 * if its number is used again. weft_spawn_to() and weft_worker_retire() take either. */
WEFT__API int weft_worker_reference(void);

/** Gives how many workers are in service, not counting spares. Until one is retired they are
 * numbered from 0 without gaps. Any thread. */
WEFT__API unsigned weft_worker_count(const weft_runtime *runtime);

/** Gives a bound on worker numbers, spares included, that never changes. Any thread. */
WEFT__API unsigned weft_worker_limit(const weft_runtime *runtime);

/** Describes a value that each worker has its own copy of. Its address is its identity. */
typedef struct weft_worker_key {
    size_t size;                  /**< The value's size. */
    void (*destroy)(void *value); /**< Optional. Runs on the worker as it stops. */
    uint64_t reserved[2];         /**< Must be zero. */
} weft_worker_key;

/** Gives the calling worker's value for `key`, zeroed at first use and aligned to a cache line.
 * Gives NULL without memory, off a worker, or if `reserved` is not zero. A stealable task must ask
 * again after each await. It may also run on a spare, which weft_on_every_worker() does not visit:
 * to reach every copy, use weft_on_worker() on each number below weft_worker_limit(), and skip
 * those that give `-EINVAL` or `-ESRCH`. */
WEFT__API void *weft_worker_local(const weft_worker_key *key);

/** Awaitable: runs a copy of `call`, pinned, on every worker in service, and waits for them all.
 * Gives 0, `-ENOMEM`, the cancellation error, or the first negative result of a copy, which cancels
 * the others. */
#define weft_on_every_worker(call)                                                              \
    ({                                                                                          \
        __auto_type weft__each = (call);                                                        \
        WEFT__HEADED(uint64_t, weft__each) weft__every = {0, weft__each};                       \
        WEFT__WRAPPER_CALL(int *, weft__every, weft__every_worker_step, "weft_on_every_worker", \
                           WEFT__BUILT_IN | WEFT__SEES_ABANDONMENT, 1);                         \
    })

/** Starts one more worker, with the lowest free number. Returns a reference to it; `-ENOSPC` at
 * `max_workers`; `-ESHUTDOWN`; `-ENOTSUP` on a runtime with one worker and no thread; or the error
 * of the resource that was refused. Any thread, but a worker's hook gets `-EDEADLK`. */
WEFT__API int weft_worker_add(weft_runtime *runtime);

/** Takes a worker out of service and returns at once. The worker hands its stealable tasks, timers
 * and I/O to its peers, and stops when its pinned tasks have ended. Returns 0; `-EINVAL` for a
 * number out of range or a spare; `-ESRCH` if it has retired already; `-EBUSY` for the last worker;
 * `-ESHUTDOWN`; or `-ENOTSUP`. Any thread, as above. */
WEFT__API int weft_worker_retire(weft_runtime *runtime, int worker);

/** @cond */
WEFT__API weft__step weft__every_worker_step(weft__frame *frame, void *awaited_result);
/** @endcond */

WEFT__END_DECLS
