/** @file
 * Scopes: tasks that end before the function that started them.
 *
 * A scope's children may borrow from its owner's frame. When the region that opened the scope is
 * cancelled, so are they, with the same error, even while the owner is busy.
 */
#pragma once

#include <weft/pinning.h>
#include <weft/task.h>
#include <weft/waker.h>

WEFT__BEGIN_DECLS

/** @cond */
struct weft_scope;
#define WEFT__SCOPE_RESULT(scope) __typeof__((*(scope))((struct weft_scope *)0))
#define WEFT__SCOPE(scope) \
    ((void)sizeof(WEFT__SCOPE_RESULT(scope)), (struct weft_scope *)(void *)(scope))
/** @endcond */

/** The type of a scope whose children give `type`. It is a pointer, which children and other
 * functions may copy. It keeps each result until weft_scope_next() takes it or the scope ends.
 * `WEFT_SCOPE(void)` takes children of any type and keeps nothing. */
#define WEFT_SCOPE(type) __typeof__(__typeof__(type) *(**)(struct weft_scope *))

/** Optional settings of a scope. */
typedef struct weft_scope_options {
    /** How many children run at once. Later ones wait their turn. Default: no limit. */
    unsigned limit;
    /** Cancel the other children when one gives a negative `int`, `long` or `long long`. */
    bool cancel_on_error;
    /** Cancel the remaining children when the function ends, instead of only waiting for them. */
    bool cancel_on_exit;
    /** Pin each child to the worker that spawns it. */
    bool pinned;
    /** The instant at which the children are cancelled with `-ETIMEDOUT`. Default: none. */
    weft_time deadline;
} weft_scope_options;

/** Opens `scope`, a #WEFT_SCOPE among the function's locals, with optional designated initialisers
 * of ::weft_scope_options. It arms a clean-up section that waits for the children, so each use may
 * run once in a call of its function. Without memory, the function is abandoned.
 *
 * If an option is newer than the library in use, each spawn, join and wait for room on the scope
 * gives `-EINVAL`. */
#define WEFT_SCOPE_OPEN(scope, ...) WEFT__SCOPE_OPEN(__COUNTER__, scope, __VA_ARGS__)

/** Spawns a child on the calling task's worker, with optional designated initialisers of
 * ::weft_spawn_options. The owner and the children may call it. In a cancelled scope the child
 * starts cancelled. Returns 0, `-ENOMEM`, `-EINVAL`, or `-EPERM` outside a task. */
#define weft_scope_spawn(scope, call, ...) \
    WEFT__SCOPE_SPAWN(weft__scope_spawn, false, scope, call, __VA_ARGS__)

/** Like weft_scope_spawn(), but on the lighter of two random workers. */
#define weft_scope_place(scope, call, ...) \
    WEFT__SCOPE_SPAWN(weft__scope_spawn, true, scope, call, __VA_ARGS__)

/** Like weft_scope_spawn(), but the child is pinned to `worker`, a number or a
 * weft_worker_reference(). Also gives `-EINVAL` for a number out of range, and `-ESRCH` if that
 * worker has retired. */
#define weft_scope_spawn_to(scope, worker, call, ...) \
    WEFT__SCOPE_SPAWN(weft__scope_spawn_to, (int)(worker), scope, call, __VA_ARGS__)

/** Cancels all children, present and future. The owner is not cancelled. Any thread. */
#define weft_scope_cancel(scope) weft__scope_cancel(WEFT__SCOPE(scope))

/** Awaitable: waits until no child is left. Gives the first of: a child's error under
 * `cancel_on_error`, `-ENOMEM` for an abandoned child, or the error that cancelled the children;
 * otherwise 0. If the waiter is cancelled first, it gives that error and the children go on. */
#define weft_scope_join(scope) weft__scope_join(WEFT__SCOPE(scope))

/** Awaitable: takes the result of the next child to finish. Gives 0; `-ECHILD` when no child or
 * result is left; `-ENOMEM` for an abandoned child; or the waiter's cancellation error. */
#define weft_scope_next(scope, result)                                   \
    weft__scope_next(WEFT__SCOPE(scope),                                 \
                     WEFT__POINTER_TO(WEFT__SCOPE_RESULT(scope), result, \
                                      "pass NULL or a pointer to the scope's result type"))

/** Awaitable: waits until fewer children than the limit are left, which gives back-pressure.
 * Gives 0, or the error that cancelled the scope or the waiter. */
#define weft_scope_room(scope) weft__scope_room(WEFT__SCOPE(scope))

/** @cond */
/* Gives NULL after arranging that the caller's next suspension abandons it. */
WEFT__API struct weft_scope *weft__scope_open(weft__frame *owner, unsigned site, bool keep_results,
                                              const weft_scope_options *options, size_t size);
WEFT__API bool weft__scope_close(struct weft_scope *scope);
WEFT__API int weft__scope_spawn(struct weft_scope *scope, bool place, const weft__call *call,
                                const weft_spawn_options *options, size_t options_size);
WEFT__API int weft__scope_spawn_to(struct weft_scope *scope, int worker, const weft__call *call,
                                   const weft_spawn_options *options, size_t options_size);
WEFT__API void weft__scope_cancel(struct weft_scope *scope);
WEFT__AWAITABLE(int, weft__scope_join, ((struct weft_scope *, scope)));
WEFT__AWAITABLE(int, weft__scope_next, ((struct weft_scope *, scope), (void *, result)));
WEFT__AWAITABLE(int, weft__scope_room, ((struct weft_scope *, scope)));

#define WEFT__SCOPE_OPEN(number, scope, ...)                                                  \
    do {                                                                                      \
        {                                                                                     \
            WEFT__OPTIONS(weft_scope_options, weft__options, __VA_ARGS__);                    \
            (scope) = (__typeof__(scope))(void *)weft__scope_open(                            \
                &self->weft__header, number, !WEFT__IS((WEFT__SCOPE_RESULT(scope))0, void *), \
                WEFT__GIVEN(weft__options, __VA_ARGS__));                                     \
        }                                                                                     \
        if (!(scope))                                                                         \
            WEFT_SUSPEND();                                                                   \
        WEFT__DEFER(number)                                                                   \
        {                                                                                     \
            while (!weft__scope_close(WEFT__SCOPE(scope)))                                    \
                WEFT_SUSPEND();                                                               \
        }                                                                                     \
    } while (0)

#define WEFT__SCOPE_SPAWN(spawn, where, scope, call, ...)                                    \
    ({                                                                                       \
        WEFT__AUTO weft__spawned = (call);                                                   \
        WEFT__ASSERT(WEFT__IS((WEFT__SCOPE_RESULT(scope))0, void *) ||                       \
                         WEFT__IS(weft__spawned.weft__result[0], WEFT__SCOPE_RESULT(scope)), \
                     "the call's result type differs from the scope's");                     \
        WEFT__OPTIONS(weft_spawn_options, weft__options, __VA_ARGS__);                       \
        spawn(WEFT__SCOPE(scope), where, &weft__spawned.weft__head,                          \
              WEFT__GIVEN(weft__options, __VA_ARGS__));                                      \
    })
/** @endcond */

WEFT__END_DECLS
