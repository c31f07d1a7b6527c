/* What a front end cannot do from its own language: abandoning a frame, closing a scope in a
 * clean-up section, and defining a blocking function. */
#include "task/strand.h"

#include <weft/frontend.h>

weft_step weft_frame_abandon(weft_frame *frame)
{
    if (!frame->caller) {
        frame->cleanups |= WEFT__FRAME_ABANDONED;
        return (weft_step){NULL};
    }
    /* A caller that is still on the thread's stack would take this frame's end for a result. So
     * unwind that stack, and let weft__strand_run abandon the caller, as when a frame cannot be
     * allocated. */
    weft__here->trampoline = WEFT__TRAMPOLINE_ABANDON;
    return (weft_step){frame->caller};
}

WEFT_ASYNC_DEFINE(void, weft__with_scope,
                  ((weft__void_scope *, scope), (const weft_scope_options *, options),
                   (size_t, options_size), (const weft_void_call *, body)),
                  (struct weft_scope * opened;))
{
    WEFT_BEGIN;
    self->opened =
        weft__scope_open(&self->weft__header, 0, false, self->options, self->options_size);
    if (!self->opened)
        WEFT_SUSPEND(); /* which abandons this frame */
    *self->scope = (weft__void_scope)(void *)self->opened;
    WEFT_DEFER {
        while (!weft__scope_close(self->opened))
            WEFT_SUSPEND();
    }
    WEFT_AWAIT(*self->body);
    WEFT_RETURN();
}

WEFT_BLOCKING_DEFINE(void, weft__callback_job, ((weft__callback *, function), (void *, context)))
{
    function(context);
}
