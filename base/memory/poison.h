/* Telling AddressSanitizer and Valgrind which pooled bytes are in use.
 *
 * Both are found at run time, so a checked program needs no special build of the library. */
#pragma once

#include "base/hints.h"

#include <stdbool.h>

/* Set before main, and constant after it. */
extern bool weft__memory_is_checked;

bool weft__is_under_valgrind(void);

WEFT__COLD void weft__set_poison(const void *memory, size_t size, bool poisoned);

static inline void weft__poison(const void *memory, size_t size)
{
    if (weft__unlikely(weft__memory_is_checked))
        weft__set_poison(memory, size, true);
}

static inline void weft__unpoison(const void *memory, size_t size)
{
    if (weft__unlikely(weft__memory_is_checked))
        weft__set_poison(memory, size, false);
}
