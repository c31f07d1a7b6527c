/* What other code needs to know of the frames that wrap calls in regions. */
#pragma once

#include "task/region.h"

#include <weft/cancel.h>

/* The resume point of such a frame whose call has suspended inside its region. */
#define WEFT__REGION_ENTERED 1

static inline const weft__region_head *weft__region_head_of(const weft__frame *frame)
{
    return (const weft__region_head *)(const void *)(frame + 1);
}

static inline const weft__call *weft__region_call(const weft__region_head *head)
{
    return (const weft__call *)(const void *)(head + 1);
}

/* A task's first frame holds the tokens of the regions that its call starts with, since the spawner
 * may release them before the task runs. Each does nothing for a frame that is not a region's. */
void weft__region_retain_tokens(weft__frame *first);
void weft__region_release_tokens(weft__frame *first);

/* For a frame that is ending. Releases the tokens if it is a task's first, and holds any. */
void weft__region_release_held_tokens(weft__frame *frame);

/* Says whether a call that ended in `region` with `result` gave up because it was told to. */
bool weft__call_was_cancelled(const struct weft__region *region, const weft__function *function,
                              const void *result);

/* Ends the frame with the result and status of a call that ran in `region`. `result` is NULL if the
 * call was abandoned. */
void weft__region_finish_frame(weft__frame *frame, const struct weft__region *region,
                               const void *result);
