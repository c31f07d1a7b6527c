/* This function is written as a front end would write it, since an await cannot tell its function
 * that the callee has to wait. */
#include "dispatch.h"

#include <weft/frontend.h>

typedef WEFT_FRAME(int, WEFT_ARGUMENTS_OF(weft__http_dispatch), struct {}) dispatch_frame;

static weft_step step(weft_frame *header, void *result)
{
    dispatch_frame *frame = (dispatch_frame *)header;

    if (*weft_frame_stage(header) == 0) {
        __auto_type call = weft_invoke(frame->arguments.handler, frame->arguments.exchange);
        weft_outcome outcome = weft_frame_await(header, call);

        if (outcome.suspended) {
            *weft_frame_stage(header) = 1;
            if (frame->arguments.on_wait)
                frame->arguments.on_wait(frame->arguments.exchange);
            return (weft_step){outcome.suspended};
        }
        result = outcome.result;
    }
    frame->result = result ? *(int *)result : -ENOMEM;
    return (weft_step){NULL};
}

const weft_function WEFT_FUNCTION_OF(weft__http_dispatch) = WEFT_FUNCTION(dispatch_frame, step,
                                                                          "weft_http_dispatch");
