/** @file
 * Writing awaitables of one's own.
 *
 * An awaitable is an async function that hands a waker to whoever will finish its work, then loops
 * on #WEFT_SUSPEND until the work is done or weft_cancelled() tells it to give up.
 */
#pragma once

#include <weft/async.h>

WEFT__BEGIN_DECLS

/** A counted reference that can wake one task. It may outlive the task and the runtime. */
typedef struct weft_waker weft_waker;

/** Suspends the task until something wakes it. That may be for another reason, such as
 * cancellation or another branch of a select, so check the condition again. */
#define WEFT_SUSPEND() WEFT__SUSPEND()

/** Gives a new reference to the calling task's waker, or NULL outside a task. */
WEFT__API weft_waker *weft_waker_current(void);

/** Takes another reference and gives `waker` back. Any thread. */
WEFT__API weft_waker *weft_waker_retain(weft_waker *waker);

/** Drops a reference. NULL is ignored. Any thread. */
WEFT__API void weft_waker_release(weft_waker *waker);

/** Makes the task run again, and see everything written before this call. It keeps the reference,
 * never allocates or fails, and does nothing once the task has ended. NULL is ignored. Any thread,
 * but not a signal handler. */
WEFT__API void weft_waker_wake(weft_waker *waker);

WEFT__END_DECLS
