/** @file
 * Running an `on_caller_thread` runtime inside another event loop.
 *
 * The host loop calls weft_runtime_step(), then waits until weft_runtime_descriptor() is readable
 * or the time that the step gave has passed, and repeats. Keep to one thread: the kernel cancels a
 * thread's I/O when it exits.
 */
#pragma once

#include <weft/runtime.h>

WEFT__BEGIN_DECLS

/** Gives a descriptor that is readable when the runtime needs a step, or `-ENOTSUP` for a runtime
 * with worker threads or a virtual clock. The runtime owns it. */
WEFT__API int weft_runtime_descriptor(weft_runtime *runtime);

/** Runs one batch of ready tasks, timers and I/O without blocking. Returns how long the host may
 * wait before the next step: 0, a duration or #WEFT_FOREVER. Fails with `-ENOTSUP` as above, or
 * with `-EDEADLK` or `-EBUSY` as weft_block_on() does. */
WEFT__API weft_time weft_runtime_step(weft_runtime *runtime);

WEFT__END_DECLS
