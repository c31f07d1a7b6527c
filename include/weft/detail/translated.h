/* What plain.h means under weft-cc: markers that the translator looks for, and the pieces from
 * which it builds a function. Not for direct use. */
#pragma once

#include <weft/weft.h>

/* The translator removes each call of these. If it ever missed one, the compiler would stop. */
#define WEFT__MARKER __attribute__((error("weft-cc cannot translate this here; move it out")))
WEFT__MARKER void weft__await(void);
WEFT__MARKER void weft__suspend(void);
WEFT__MARKER int weft__defer(void);
extern weft__frame *const weft__this_frame;
__attribute__((error("control reaches end of non-void function"))) void weft__run_off_the_end(void);

#define WEFT__ASYNC weft__async
#define WEFT__AWAITED(...) (weft__await(), *(__VA_ARGS__).weft__result[0])
#define WEFT__DEFERRED while (weft__defer())

/* Does `opening`, and defers the wait until `is_closed`. */
#define WEFT__OPEN_IN_BLOCK(opening, is_closed) \
    while (opening, weft__defer())              \
        while (!(is_closed))                    \
    weft__suspend()

/* A macro cannot tell which kind of function it is in, so the translator chooses. */
#define WEFT__BY_STYLE(macro_style, plain_style) \
    weft__in_macro_style macro_style weft__in_plain_style plain_style weft__end_of_styles

#undef WEFT_SUSPEND
#define WEFT_SUSPEND() WEFT__BY_STYLE(WEFT__SUSPEND(), weft__suspend())

#undef WEFT_SCOPE_OPEN
#define WEFT_SCOPE_OPEN(scope, ...)                                           \
    WEFT__BY_STYLE(WEFT__SCOPE_OPEN(__COUNTER__, scope, __VA_ARGS__),         \
                   WEFT__OPEN_IN_BLOCK(WEFT__SCOPE_START(scope, __VA_ARGS__), \
                                       weft__scope_close(WEFT__SCOPE(scope))))

/* The library compares sites to catch a scope that opens twice, which one in a block cannot. So any
 * numbers that differ will do, and the translator supplies them without moving __COUNTER__. */
#define WEFT__SCOPE_START(scope, ...)                                                           \
    ({                                                                                          \
        WEFT__OPTIONS(weft_scope_options, weft__options, __VA_ARGS__);                          \
        (scope) = (__typeof__(scope))(void *)weft__scope_open(                                  \
            weft__this_frame, weft__this_site, !WEFT__IS((WEFT__SCOPE_RESULT(scope))0, void *), \
            WEFT__GIVEN(weft__options, __VA_ARGS__));                                           \
        if (!(scope))                                                                           \
            weft__suspend();                                                                    \
    })
extern const unsigned weft__this_site;

#undef WEFT_GENERATOR_OPEN
#define WEFT_GENERATOR_OPEN(generator, call)                                          \
    WEFT__BY_STYLE(WEFT__GENERATOR_OPEN(__COUNTER__, generator, call),                \
                   WEFT__OPEN_IN_BLOCK(({ WEFT__GENERATOR_START(generator, call); }), \
                                       weft__generator_close(WEFT__GENERATOR(generator))))

/* gcc's <stdatomic.h> gives these built-ins pointers to _Atomic types, which clang refuses. */
#ifndef __clang__
#define WEFT__UNATOMIC(pointer) ((__typeof__((void)0, *(pointer)) *)(__UINTPTR_TYPE__)(pointer))
#define __atomic_load(at, ...) __atomic_load(WEFT__UNATOMIC(at), __VA_ARGS__)
#define __atomic_store(at, ...) __atomic_store(WEFT__UNATOMIC(at), __VA_ARGS__)
#define __atomic_exchange(at, ...) __atomic_exchange(WEFT__UNATOMIC(at), __VA_ARGS__)
#define __atomic_compare_exchange(at, ...) \
    __atomic_compare_exchange(WEFT__UNATOMIC(at), __VA_ARGS__)
#define __atomic_fetch_add(at, ...) __atomic_fetch_add(WEFT__UNATOMIC(at), __VA_ARGS__)
#define __atomic_fetch_sub(at, ...) __atomic_fetch_sub(WEFT__UNATOMIC(at), __VA_ARGS__)
#define __atomic_fetch_and(at, ...) __atomic_fetch_and(WEFT__UNATOMIC(at), __VA_ARGS__)
#define __atomic_fetch_or(at, ...) __atomic_fetch_or(WEFT__UNATOMIC(at), __VA_ARGS__)
#define __atomic_fetch_xor(at, ...) __atomic_fetch_xor(WEFT__UNATOMIC(at), __VA_ARGS__)
#endif

/* The rest is for the translator's output. */

#define WEFT__AS_PARAMETER(type) __typeof__((void)0, *(__typeof__(type) *)0)

#define WEFT__REDECLARE(type, name, parameters)                                                \
    _Static_assert(                                                                            \
        WEFT__IS((name##__signature *)0, __typeof__(type) *(*)(WEFT__PARAMETERS(parameters))), \
        "this differs from the earlier declaration of " #name)

#define WEFT__CHECK_ERROR_RESULT(result)    \
    _Static_assert(WEFT__IS_SIGNED(result), \
                   "try cannot return an error from this function: give it a signed result")

/* Goes on after the last suspension. An abandoned function is sent to the exit instead. */
#define WEFT__RESUME_OR(...)                   \
    if (self->weft__header.line)               \
        WEFT__JUMP(self->weft__header.resume); \
    if (0) {                                   \
WEFT__EXIT:                                    \
        __VA_ARGS__                            \
    }

/* Every way out of a block goes through the same deferred code, and parts again after it. Compilers
 * cannot always tell that a way which left a variable unset is not the one that goes on to read it.
 */
#ifdef __clang__
#define WEFT__IGNORE_IMPOSSIBLE_PATHS                                     \
    _Pragma("GCC diagnostic push")                                        \
        _Pragma("GCC diagnostic ignored \"-Wconditional-uninitialized\"") \
            _Pragma("GCC diagnostic ignored \"-Wsometimes-uninitialized\"")
#else
#define WEFT__IGNORE_IMPOSSIBLE_PATHS \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wmaybe-uninitialized\"")
#endif
#define WEFT__HEED_ALL_PATHS _Pragma("GCC diagnostic pop")

/* In a translated function, the bits for clean-up sections hold the number of the innermost armed
 * defer. The runtime sets the next bit while it shields the function's clean-up. */
#define WEFT__DEFER_BITS ((1U << WEFT__MAX_CLEANUPS) - 1)
#define WEFT__IS_SHIELDED (1U << WEFT__MAX_CLEANUPS)

WEFT__ALWAYS_INLINE uint32_t weft__innermost_deferred(const weft__frame *frame)
{
    return frame->cleanups & WEFT__DEFER_BITS;
}

WEFT__ALWAYS_INLINE void weft__arm_deferred(weft__frame *frame, uint32_t number)
{
    frame->cleanups = (frame->cleanups & ~WEFT__DEFER_BITS) | number;
}

/* The runtime raises its shield when it is asked for a section and finds one armed. */
WEFT__ALWAYS_INLINE void weft__begin_deferred(weft__frame *frame, uint32_t outer)
{
    if (!(frame->cleanups & WEFT__IS_SHIELDED)) {
        weft__arm_deferred(frame, 1);
        weft__next_cleanup(frame);
    }
    weft__arm_deferred(frame, outer);
}

/* It lowers the shield when it finds none, but leaves the bit, as the macros never go on. */
WEFT__ALWAYS_INLINE void weft__end_deferred(weft__frame *frame)
{
    uint32_t afterwards = frame->cleanups & ~WEFT__IS_SHIELDED;

    weft__arm_deferred(frame, 0);
    weft__next_cleanup(frame);
    frame->cleanups = afterwards;
}
