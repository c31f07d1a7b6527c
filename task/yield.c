/* Yielding the worker to other tasks: weft_yield and weft_yield_if_due. */
#include "task/await.h"

#include <weft/cancel.h>

#define CLOCK_READ_SPACING WEFT_US(10)
#define LONGEST_STRIDE 32

struct yield_frame {
    WEFT__FRAME_START(int *, struct weft_yield__arguments);
};

WEFT__OUT_OF_LINE static weft__step note_cancellation(struct yield_frame *frame)
{
    frame->weft__result = weft__cancel_error();
    return (weft__step){&frame->weft__header};
}

/* This is written without the macros so that it can use WEFT__RESUME_CALLER, which saves a step at
 * the next poll. */
static weft__step step_yield(weft__frame *frame, void *awaited_result)
{
    struct weft__context *here = weft__here;
    struct yield_frame *self = (struct yield_frame *)(void *)frame;

    (void)awaited_result;
    if (weft__unlikely(frame->resume == WEFT__RESUME_CALLER))
        return (weft__step){NULL};
    here->yield = WEFT__YIELD_BY_CHOICE;
    frame->resume = WEFT__RESUME_CALLER;
    frame->line = __LINE__;
    if (weft__unlikely(!weft__region_is_live_boundary(here->strand->region)))
        return note_cancellation(self);
    self->weft__result = 0;
    return (weft__step){frame};
}

const weft__function weft_yield__function = WEFT__DESCRIBE(
    struct yield_frame, struct weft_yield__arguments, step_yield, "weft_yield", WEFT__BUILT_IN);

/* Reading the clock costs as much as several awaits. So while calls come quickly, this skips more
 * and more of them between reads. */
bool weft__slice_is_spent(struct weft__context *here)
{
    if (here->slice_countdown > 0) {
        here->slice_countdown--;
        return false;
    }
    /* A test runtime must replay exactly, so there a slice is a number of calls. */
    if (here->shared->has_virtual_time)
        return --here->budget < 0;

    int64_t now = weft__clock();
    if (now - here->slice_checked > CLOCK_READ_SPACING)
        here->slice_stride = 0;
    else if (here->slice_stride < LONGEST_STRIDE)
        here->slice_stride++;
    here->slice_countdown = here->slice_stride;
    here->slice_checked = now;
    return now - here->batch_start >= here->slice;
}

WEFT_ASYNC_DEFINE(int, weft_yield_if_due, (), ())
{
    WEFT_BEGIN;
    if (weft__slice_is_spent(weft__here)) {
        weft__here->yield = WEFT__YIELD_FOR_SLICE;
        WEFT_SUSPEND();
    }
    WEFT_RETURN(weft__cancel_error());
}
