/** @file
 * Recording what the workers do, for Perfetto.
 *
 * A trace has a lane for each worker, a slice for each poll, and an arrow from each wake-up or
 * steal to the poll that follows it.
 */
#pragma once

#include <stdio.h>
#include <weft/runtime.h>

WEFT__BEGIN_DECLS

/** A trace's settings. Zero means the default. */
typedef struct weft_trace_options {
    /** The most bytes to record into, shared equally among weft_worker_limit() lanes and one for
     * other threads. A full lane forgets its oldest events. Default: 32 MiB. */
    size_t memory;
} weft_trace_options;

/** @cond */
WEFT__API int weft__trace_start(weft_runtime *runtime, const weft_trace_options *options,
                                size_t options_size);
/** @endcond */

/** Starts recording; each worker joins in at its next batch of polls. `options` may be NULL.
 *
 * Returns 0; `-EBUSY` if a trace is running; `-ENOMEM`; or `-EINVAL`, also if `memory` cannot give
 * each lane an event. Any thread. Destroying the runtime discards a running trace. */
static inline int weft_trace_start(weft_runtime *runtime, const weft_trace_options *options)
{
    return weft__trace_start(runtime, options, sizeof *options);
}

/** Stops recording, writes the trace to `stream` as Chrome's JSON and flushes it. A NULL stream
 * discards the trace. Polls that have not ended are left out.
 *
 * Returns 0; `-ESRCH` if no trace is running; `-EINVAL`; or the stream's error, and the trace is
 * lost. Any thread, but it takes long enough to belong in a blocking job rather than a task. */
WEFT__API int weft_trace_stop(weft_runtime *runtime, FILE *stream);

WEFT__END_DECLS
