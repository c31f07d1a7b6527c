/** @file
 * The interface for front ends: what another language's coroutines need in order to await weft's
 * calls, and to be awaited as calls. `<weft/weft.hpp>` is built on it. C programs do not need it.
 *
 * To the runtime, an async function is a constant *descriptor* that names a *step function* and
 * gives the layout of a *frame*. A call is a pointer to the descriptor, followed by the arguments.
 * The runtime copies the arguments into a new frame, which never moves, and calls the step function
 * until that says it has finished. It then copies the result out, and drops the frame. So arguments
 * and results must be fit for `memcpy`, and anything else travels as a pointer.
 *
 * A step function runs on a worker, though not always the same one. It must not unwind or jump out.
 * A frame that has been entered is always stepped to its end: cancellation only changes the results
 * of what it awaits. The functions here that take a frame are for that frame's step function alone.
 */
#pragma once

#include <weft/blocking.h>
#include <weft/call.h>
#include <weft/scope.h>

WEFT__BEGIN_DECLS

/** The start of every frame. Its members are private. */
typedef weft__frame weft_frame;

/** A descriptor, made by #WEFT_FUNCTION. Its members are private. */
typedef weft__function weft_function;

/** What a step function returns. It has one member, `weft_frame *suspended`, which is:
 * - NULL, when the function has finished and has set its result;
 * - the `suspended` of a ::weft_outcome, to wait for that call;
 * - the function's own frame, to wait for a waker, as #WEFT_SUSPEND does. */
typedef weft__step weft_step;

/** What weft_frame_await() gives. If its `weft_frame *suspended` is NULL, the call has finished,
 * and `void *result` points to the result. Otherwise the step function must return `suspended`, and
 * may first only spawn or wake other tasks. Its next step is then passed the pointer to the result,
 * or NULL if the call was abandoned for want of memory. Either way, the result lasts until the
 * frame next awaits or suspends. */
typedef weft__outcome weft_outcome;

/** The type of a frame, with the members `header`, `arguments`, `result` and `locals`. `type` may
 * be `void`. The result and the locals start uninitialised. */
#define WEFT_FRAME(type, arguments_type, locals_type)              \
    struct {                                                       \
        weft_frame header;                                         \
        arguments_type arguments;                                  \
        union {                                                    \
            WEFT__STORED(__typeof__(type) *) result, weft__result; \
        };                                                         \
        locals_type locals;                                        \
    }

/** The initialiser of a ::weft_function, which must last as long as the runtime.
 *
 * @param frame_type A typedef of #WEFT_FRAME.
 * @param step A `weft_step (*)(weft_frame *header, void *awaited_result)`.
 * @param name A string literal, for dumps and traces. */
#define WEFT_FUNCTION(frame_type, step, name)                                        \
    WEFT__DESCRIBE(frame_type, __typeof__(((frame_type *)0)->arguments), step, name, \
                   WEFT__SEES_ABANDONMENT)

/** The type of a call, which every await, spawn and wrapper accepts. */
#define WEFT_CALL(type, arguments_type) WEFT__CALL_TYPE(__typeof__(type) *, arguments_type)

/** The initialiser of a #WEFT_CALL, from the address of a descriptor and the arguments. */
#define WEFT_CALL_INITIALIZER(function, arguments) \
    {                                              \
        {function}, arguments,                     \
        {                                          \
        }                                          \
    }

/** The type of a pointer to the result of `call`, which may be any call and is not evaluated. A
 * call with no result gives a pointer to `void` or to a type of size zero. */
#define WEFT_RESULT_POINTER(call) WEFT__RESULT_POINTER(call)

/** The descriptor of a function that #WEFT_ASYNC_DECLARE has declared. A front end implements that
 * function by defining this `const weft_function`. */
#define WEFT_FUNCTION_OF(name) name##__function

/** The arguments' type of such a function: a struct with a member for each parameter. */
#define WEFT_ARGUMENTS_OF(name) struct name##__arguments

/** Says, as a constant, whether `name` was declared with this result and these parameters. */
#define WEFT_IS_DECLARED_AS(type, name, parameters) \
    WEFT__IS((name##__signature *)0, __typeof__(type) *(*)(WEFT__PARAMETERS(parameters)))

/** Turns `((int, a), (long, b))` into `int a, long b`. */
#define WEFT_PARAMETERS(parameters) WEFT__PARAMETERS(parameters)

/** Turns `((int, a), (long, b))` into `arguments.a, arguments.b`. */
#define WEFT_ARGUMENTS(parameters) WEFT__MAP(WEFT__ARGUMENT, WEFT__COMMA, WEFT__UNWRAP parameters)

/** Gives the address of a number that is 0 in a new frame, in which the step function can keep its
 * place. It must not be made negative. */
static inline int32_t *weft_frame_stage(weft_frame *frame)
{
    return &frame->resume;
}

/** Starts `call`, an lvalue of any call type, as the callee of `frame`, and runs it until it
 * finishes or suspends. The call is copied. Gives a ::weft_outcome. */
#define weft_frame_await(frame, call)                                          \
    weft__frame_await(frame, &(call).weft__head, WEFT__IS_ERASED_LVALUE(call), \
                      &(call).weft__arguments, sizeof((call).weft__arguments))

/** Ends a function that ran out of memory and has no result, so that its caller is abandoned in
 * turn. The step function must have cleaned up, and must return what this gives. */
WEFT__API weft_step weft_frame_abandon(weft_frame *frame);

/** Any call that has no result. */
typedef WEFT_ANY_CALL(void) weft_void_call;

/** Awaitable, with no result: does what #WEFT_SCOPE_OPEN does, for a language that cannot await in
 * its clean-up. It opens a `WEFT_SCOPE(void)` with the ::weft_scope_options at `options`, stores it
 * in `*scope`, awaits the `weft_void_call` at `body`, and then waits for the children. Cancellation
 * reaches the body and the children. Without memory, the caller is abandoned. */
#define weft_with_scope(scope, options, body) \
    weft__with_scope(scope, options, sizeof *(options), body)

/** Builds a job that calls `function(context)`, for weft_offload() or weft_spawn_blocking(). */
#define weft_callback_job(function, context) weft__callback_job(function, context)

/** @cond */
#define WEFT__IS_ERASED_LVALUE(call) \
    (WEFT__IS_ERASED(call) || WEFT__IS(&(call).weft__kind[0], const unsigned char *))
#define WEFT__ARGUMENT(number, parameter) arguments.WEFT__NAME_OF parameter

WEFT__ALWAYS_INLINE weft__outcome weft__frame_await(weft__frame *frame, const weft__call *call,
                                                    bool is_erased, const void *arguments,
                                                    size_t size)
{
    const weft__function *function = call->function;
    weft__site site = {frame, frame->function->size};
    weft__outcome outcome;

    if (is_erased)
        return weft__call_erased(frame, call);
    if (__builtin_expect(!weft__fits(site, function), 0))
        return weft__call_far(frame, call);
    outcome.result = (char *)weft__frame_at(site) + function->result_offset;
    outcome.suspended = weft__enter(site, function, arguments, size);
    return outcome;
}

typedef WEFT_SCOPE(void) weft__void_scope;
typedef void weft__callback(void *context);

WEFT__AWAITABLE(void, weft__with_scope,
                ((weft__void_scope *, scope), (const weft_scope_options *, options),
                 (size_t, options_size), (const weft_void_call *, body)));
WEFT__DECLARE_BLOCKING(WEFT__API extern, void, weft__callback_job,
                       ((weft__callback *, function), (void *, context)));
/** @endcond */

WEFT__END_DECLS
