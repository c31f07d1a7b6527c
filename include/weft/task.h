/** @file
 * Tasks: spawning, joining, cancelling and yielding.
 *
 * Every spawn takes a call, then a pointer to a #WEFT_HANDLE or NULL to detach, then optional
 * designated initialisers of ::weft_spawn_options. It returns 0 or:
 * - `-ENOMEM`;
 * - `-EPERM`: it needs a calling task, and there is none;
 * - `-ESHUTDOWN`: the runtime is shutting down, and the caller is not one of its tasks.
 *
 * After a failure the handle is NULL and the caller still owns the arguments. An accepted task
 * always enters its body, even if it is cancelled first.
 */
#pragma once

#include <weft/async.h>
#include <weft/clock.h>

WEFT__BEGIN_DECLS

/** A set of workers and the tasks that they run. */
typedef struct weft_runtime weft_runtime;

/** A scheduling group: see group.h. */
typedef struct weft_group weft_group;

/** @cond */
struct weft_task;
#define WEFT__HANDLE_FOR(result_pointer) WEFT__CARRIER(result_pointer, struct weft_task)
#define WEFT__HANDLE_RESULT(handle) __typeof__((**(handle))((struct weft_task *)0))
/** @endcond */

/** The type of a join handle for a task whose result has `type`. It is a pointer, and NULL when
 * empty. Join it or detach it, once. It may outlive the runtime. */
#define WEFT_HANDLE(type) WEFT__HANDLE_FOR(__typeof__(type) *)

/** The longest task name, in bytes. Longer ones are cut. */
#define WEFT_TASK_NAME_MAX 39

/** Optional settings of a spawn. */
typedef struct weft_spawn_options {
    /** A name for dumps, traces and stall reports; it is copied. Default: the function's name. */
    const char *name;
    /** Called with a pointer to the result if nobody takes it, on any thread. */
    void (*drop_result)(void *result);
    /** The task's scheduling group. One of another runtime gives `-EINVAL`. Default: the group of
     * the task or job that spawns it, or else the runtime's default group. */
    weft_group *group;
} weft_spawn_options;

/** Spawns a stealable task on the calling task's worker. */
#define weft_spawn(call, handle, ...) \
    WEFT__SPAWN(WEFT__SPAWN_HERE, NULL, 0, call, handle, __VA_ARGS__)

/** Spawns a stealable task and runs it at once, until it first suspends. Past 16 nested eager
 * spawns it is queued instead. */
#define weft_spawn_eager(call, handle, ...) \
    WEFT__SPAWN(WEFT__SPAWN_EAGER, NULL, 0, call, handle, __VA_ARGS__)

/** Spawns a task that stays on the calling task's worker. Tasks pinned to one worker never run at
 * the same time or on another thread, so they can share state without locks. */
#define weft_spawn_local(call, handle, ...) \
    WEFT__SPAWN(WEFT__SPAWN_LOCAL, NULL, 0, call, handle, __VA_ARGS__)

/** Spawns a task that stays on `worker`, a number or a weft_worker_reference(). Any thread.
 * Also gives `-EINVAL` for a number out of range, and `-ESRCH` if that worker has retired. */
#define weft_spawn_to(runtime, worker, call, handle, ...) \
    WEFT__SPAWN(WEFT__SPAWN_TO, runtime, worker, call, handle, __VA_ARGS__)

/** Spawns a task that stays on the lighter of two random workers. Any thread. */
#define weft_spawn_pinned(runtime, call, handle, ...) \
    WEFT__SPAWN(WEFT__SPAWN_PINNED, runtime, 0, call, handle, __VA_ARGS__)

/** Spawns a stealable task on the lighter of two random workers. Any thread. */
#define weft_runtime_spawn(runtime, call, handle, ...) \
    WEFT__SPAWN(WEFT__SPAWN_PLACED, runtime, 0, call, handle, __VA_ARGS__)

/** Awaitable: waits until the task has stopped, moves its result to `*result` unless that is NULL,
 * and empties `*handle`. Gives 0, or `-ENOMEM` with no result if the task was abandoned.
 *
 * If the waiter is cancelled first, or cannot start, it gives that error and the handle stays as it
 * was. Joining an empty handle, or one that is being joined, aborts with a message. */
#define weft_join(handle, result) weft__join(WEFT__JOIN_ARGUMENTS(handle, result))

/** Like weft_join(), but blocks a plain thread for at most `timeout`. Also gives `-ETIMEDOUT`, and
 * `-EDEADLK` on a worker; the handle then stays as it was. */
#define weft_join_wait(handle, result, timeout) \
    weft__join_wait(WEFT__JOIN_ARGUMENTS(handle, result), timeout)

/** Gives up `*handle` and empties it. The task runs on. An empty one is ignored. Any thread. */
#define weft_detach(handle) weft__detach(WEFT__HANDLE_ADDRESS(handle))

/** Asks the task to stop: from now on its unshielded awaits give `-ECANCELED`. The handle must
 * still be joined or detached. An empty handle or a repeated call is harmless. Any thread. */
#define weft_cancel(handle) weft__cancel(WEFT__HANDLE_TASK(handle))

/** Says whether the task has stopped, so that a join would not wait. Any thread. */
#define weft_is_finished(handle) weft__is_finished(WEFT__HANDLE_TASK(handle))

/** Awaitable: lets the worker's other tasks run. Gives 0, or the cancellation error that stood
 * when it began. */
WEFT__AWAITABLE(int, weft_yield, ());

/** Awaitable: yields only if the task has used up its time slice of about 0.5 ms. It is cheap
 * enough for each turn of a long loop. Gives 0, or the cancellation error. */
WEFT__AWAITABLE(int, weft_yield_if_due, ());

/** Gives the calling task's name, valid while the task runs, or NULL outside a task. */
WEFT__API const char *weft_task_name(void);

/** @cond */
enum weft__spawn_kind {
    WEFT__SPAWN_HERE,
    WEFT__SPAWN_EAGER,
    WEFT__SPAWN_LOCAL,
    WEFT__SPAWN_TO,
    WEFT__SPAWN_PINNED,
    WEFT__SPAWN_PLACED,
};

WEFT__API int weft__spawn_plainly(const weft__call *call, void *handle);
WEFT__API int weft__spawn_any(weft_runtime *runtime, uint64_t kind_and_worker,
                              const weft__call *call, void *handle,
                              const weft_spawn_options *options, size_t options_size);

WEFT__ALWAYS_INLINE int weft__spawn(weft_runtime *runtime, uint64_t kind_and_worker,
                                    const weft__call *call, void *handle,
                                    const weft_spawn_options *options, size_t options_size)
{
    if (kind_and_worker == WEFT__SPAWN_HERE && !options)
        return weft__spawn_plainly(call, handle);
    return weft__spawn_any(runtime, kind_and_worker, call, handle, options, options_size);
}

WEFT__AWAITABLE(int, weft__join, ((void *, handle), (void *, result)));
WEFT__API int weft__join_wait(void *handle, void *result, weft_time timeout);
WEFT__API void weft__detach(void *handle);
WEFT__API void weft__cancel(struct weft_task *task);
WEFT__API bool weft__is_finished(struct weft_task *task);

#define WEFT__HANDLE_OUT(call, handle)                                       \
    WEFT__POINTER_TO(WEFT__HANDLE_FOR(WEFT__RESULT_POINTER(call)) *, handle, \
                     "pass NULL or the address of a WEFT_HANDLE of the call's result type")
#define WEFT__HANDLE_TASK(handle) \
    ((void)sizeof(WEFT__HANDLE_RESULT(handle)), (struct weft_task *)(void *)(handle))
#define WEFT__HANDLE_ADDRESS(handle)                                          \
    WEFT__POINTER_TO(WEFT__HANDLE_FOR(WEFT__HANDLE_RESULT(handle)) *, handle, \
                     "pass the address of a WEFT_HANDLE")
#define WEFT__JOIN_ARGUMENTS(handle, result)                  \
    WEFT__HANDLE_ADDRESS(handle),                             \
        WEFT__POINTER_TO(WEFT__HANDLE_RESULT(handle), result, \
                         "pass NULL or a pointer to the task's result type")

#define WEFT__SPAWN(kind, runtime, worker, call, handle, ...)                           \
    ({                                                                                  \
        WEFT__AUTO weft__spawned = (call);                                              \
        WEFT__OPTIONS(weft_spawn_options, weft__options, __VA_ARGS__);                  \
        weft__spawn(runtime, (kind) | (uint64_t)(uint32_t)(worker) << 32,               \
                    &weft__spawned.weft__head, WEFT__HANDLE_OUT(weft__spawned, handle), \
                    WEFT__GIVEN(weft__options, __VA_ARGS__));                           \
    })
/** @endcond */

WEFT__END_DECLS
