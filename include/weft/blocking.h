/** @file
 * Running blocking or long functions on the runtime's pool of threads.
 */
#pragma once

#include <weft/task.h>

WEFT__BEGIN_DECLS

/** Defines a blocking function that is private to its file. The body follows in braces and is plain
 * C, with plain parameters and a plain `return`. It may poll weft_cancelled(). Calling the function
 * only builds a *job*, for weft_offload() or weft_spawn_blocking().
 *
 * @param type The result type, or `void`.
 * @param name The function's name.
 * @param parameters Up to 12 `(type, name)` pairs in parentheses, or `()`. */
#define WEFT_BLOCKING(type, name, parameters)               \
    WEFT__DECLARE_BLOCKING(static, type, name, parameters); \
    WEFT__DEFINE_BLOCKING(static, type, name, parameters)

/** Declares a blocking function with external linkage. */
#define WEFT_BLOCKING_DECLARE(type, name, parameters) \
    WEFT__DECLARE_BLOCKING(extern, type, name, parameters)

/** Defines a blocking function that #WEFT_BLOCKING_DECLARE has declared. */
#define WEFT_BLOCKING_DEFINE(type, name, parameters) WEFT__DEFINE_BLOCKING(, type, name, parameters)

/** Awaitable: runs `job` on the pool, waiting for room in its queue if need be, and moves its
 * result to `*result` unless that is NULL. The job may borrow from the caller's frame.
 *
 * Gives 0 if the job ran. Otherwise it never started, and the error is `-ENOMEM`, `-EAGAIN` (the
 * pool has no thread and can start none) or the cancellation error. A job that has started is told
 * of the cancellation and waited for. */
#define weft_offload(job, result)                                                               \
    ({                                                                                          \
        __auto_type weft__job = (job);                                                          \
        WEFT__HEADED(void *, weft__job)                                                         \
        weft__offloaded = {WEFT__POINTER_TO(WEFT__JOB_RESULT(weft__job), result,                \
                                            "pass NULL or a pointer to the job's result type"), \
                           weft__job};                                                          \
        WEFT__WRAPPER_CALL(int *, weft__offloaded, weft__offload_step, "weft_offload",          \
                           WEFT__BUILT_IN, WEFT__OFFLOAD_STATE_WORDS);                          \
    })

/** Queues `job` as a task, and never waits. It takes a handle and options and fails like any spawn,
 * and gives `-EAGAIN` if the queue is full or no thread can be had. The job must own its data:
 * detaching abandons it, and its result goes to `drop_result`. Any thread. */
#define weft_spawn_blocking(runtime, job, handle, ...)                                       \
    ({                                                                                       \
        WEFT__AUTO weft__job = (job);                                                        \
        WEFT__OPTIONS(weft_spawn_options, weft__options, __VA_ARGS__);                       \
        weft__spawn_blocking(                                                                \
            runtime, &weft__job.weft__head,                                                  \
            WEFT__POINTER_TO(WEFT__HANDLE_FOR(WEFT__JOB_RESULT(weft__job)) *, handle,        \
                             "pass NULL or the address of a WEFT_HANDLE of the job's type"), \
            WEFT__GIVEN(weft__options, __VA_ARGS__));                                        \
    })

/** @cond */
#define WEFT__OFFLOAD_STATE_WORDS 8

WEFT__API weft__step weft__offload_step(weft__frame *frame, void *awaited_result);
WEFT__API int weft__spawn_blocking(weft_runtime *runtime, const weft__call *job, void *handle,
                                   const weft_spawn_options *options, size_t options_size);

/* A job names its type member differently from a call, so neither passes for the other. */
#define WEFT__JOB_RESULT(job) __typeof__((job).weft__only_for_blocking_functions[0])
#define WEFT__DECLARE_BLOCKING(linkage, type, name, parameters)     \
    WEFT__BEGIN_AS_IN_C                                             \
    struct name##__arguments {                                      \
        char weft__empty[0];                                        \
        WEFT__MEMBERS(parameters)                                   \
    };                                                              \
    typedef struct {                                                \
        weft__call weft__head;                                      \
        struct name##__arguments weft__arguments;                   \
        union {                                                     \
            __typeof__(type) *weft__only_for_blocking_functions[0]; \
            short weft__kind[0];                                    \
        };                                                          \
    } name##__call;                                                 \
    WEFT__END_AS_IN_C                                               \
    WEFT__BUILDER(linkage, name, parameters)

#define WEFT__JOB_ARGUMENT(number, parameter) weft__own->weft__arguments.WEFT__NAME_OF parameter
#define WEFT__RUN_JOB(name, parameters) \
    name##__body(WEFT__MAP(WEFT__JOB_ARGUMENT, WEFT__COMMA, WEFT__UNWRAP parameters))

#define WEFT__DEFINE_BLOCKING(linkage, type, name, parameters)                                   \
    struct name##__frame {                                                                       \
        WEFT__FRAME_START(__typeof__(type) *, struct name##__arguments);                         \
    };                                                                                           \
    _Static_assert(WEFT__IS(&name, name##__call(*)(WEFT__PARAMETERS(parameters))) &&             \
                       WEFT__IS((WEFT__JOB_RESULT(*(name##__call *)0))0, __typeof__(type) *),    \
                   "the definition of " #name " differs from its declaration");                  \
    static __typeof__(type) name##__body(WEFT__PARAMETERS(parameters));                          \
    static weft__step name##__step(weft__frame *weft__header, void *weft__awaited)               \
    {                                                                                            \
        struct name##__frame *weft__own = (struct name##__frame *)(void *)weft__header;          \
        (void)weft__awaited;                                                                     \
        weft__own->weft__result = __builtin_choose_expr(                                         \
            WEFT__IS(weft__own->weft__result, weft__void),                                       \
            (WEFT__RUN_JOB(name, parameters), (weft__void){}), WEFT__RUN_JOB(name, parameters)); \
        return (weft__step){NULL};                                                               \
    }                                                                                            \
    linkage const weft__function name##__function =                                              \
        WEFT__DESCRIBE(struct name##__frame, struct name##__arguments, name##__step, #name, 0);  \
    static __typeof__(type) name##__body(WEFT__PARAMETERS(parameters))
/** @endcond */

WEFT__END_DECLS
