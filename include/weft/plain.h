/** @file
 * Async functions in ordinary C. Include it before any other header of weft's, all of which it
 * includes, and compile through the launcher, as in `weft-cc gcc main.c`.
 *
 * It defines `async`, `await`, `defer` and `try` as short names for the macros below, unless
 * `WEFT_NO_KEYWORDS` is defined. Without the launcher, editors and linters see valid C in which
 * every async function is a plain one, and the compiler stops before it makes an object.
 */
#pragma once

#if defined(__cplusplus)
#error "<weft/plain.h> is for C; C++ has coroutines of its own, in <weft/weft.hpp>"
#elif defined(WEFT__PROBING)
/* There is no such file. The launcher learns from the error that it has work to do. */
#include <weft/needs-translation>
#elif defined(WEFT__TRANSLATING)
#include <weft/detail/translated.h>
#else
#include <weft/detail/untranslated.h>
#endif

/** Marks a function's prototype or definition as async. Calling it then only builds a call, which
 * can be awaited, spawned or wrapped. It has up to 12 parameters. */
#define weft_async WEFT__ASYNC

/** An expression that runs a call to its end and gives its result. It may stand anywhere in an
 * async function's body. Cancellation reaches the call, and shows in its result. */
#define weft_await(...) WEFT__AWAITED(__VA_ARGS__)

/** Runs the statement that follows when control leaves the enclosing block, by any way, the latest
 * first. That statement may await, and is shielded from cancellation. It may not jump out or
 * return, and no jump may pass a defer. Only async functions have them. */
#define weft_defer WEFT__DEFERRED

/** Gives a signed integer's value, but first returns it from this function if it is negative. */
#define weft_try(...) WEFT__TRIED(WEFT__PASTE(weft__tried_, __COUNTER__), __VA_ARGS__)

/** @cond */
#ifndef WEFT_NO_KEYWORDS
#define async weft_async
#define await(...) weft_await(__VA_ARGS__)
#define defer weft_defer
#define try(...) weft_try(__VA_ARGS__)
#endif

#define WEFT__TRIED(value, ...)                                                           \
    ({                                                                                    \
        __auto_type value = (__VA_ARGS__);                                                \
        _Static_assert(WEFT__IS_SIGNED(value),                                            \
                       "try needs a signed integer; for a call, write try(await(call))"); \
        if (value < 0)                                                                    \
            return value;                                                                 \
        value;                                                                            \
    })
/** @endcond */
