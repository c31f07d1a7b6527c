/** @file
 * Task-local values.
 *
 * A value is bound for the length of one call. That call's callees, select branches, forks and the
 * children of scopes that it opens see it too. Other spawned tasks do not.
 */
#pragma once

#include <weft/cancel.h>

WEFT__BEGIN_DECLS

/** The type of a key for pointers to `type`. Define one at file scope; its address is its
 * identity. */
#define WEFT_TASK_LOCAL_KEY(type) __typeof__(__typeof__(type) *[1])

/** Gives a call that runs `call` with `key` bound to the pointer `value`. */
#define weft_with_task_local(key, value, call)                     \
    WEFT__REGION(weft_with_task_local, WEFT__REGION_LOCAL, 0, key, \
                 (void *)(__typeof__((key)[0])){value}, call, )

/** Gives the innermost pointer bound to `key`, or NULL. */
#define weft_task_local(key) ((__typeof__((key)[0]))weft__task_local(key))

/** @cond */
WEFT__API void *weft__task_local(const void *key);
/** @endcond */

WEFT__END_DECLS
