/* Holding a copy's handles, and waiting on them. */
#include "io/file/passage.h"

#include <unistd.h>
#include <weft/select.h>

/* Only a splice has a socket for its source. */
static ssize_t write_to_pipe(struct weft__operation *source, const char *data, size_t size)
{
    const struct weft__passage *passage =
        WEFT__CONTAINER(source, struct weft__passage, ends[WEFT__SOURCE]);

    return weft__system_result(write(passage->ends[WEFT__PIPE_WRITER].descriptor, data,
                                     weft__passage_step(passage, size)));
}

int weft__passage_enter(struct weft__passage *passage, const weft_io *ends, unsigned count,
                        size_t size)
{
    static const struct weft__operation_kind reader = {.absorb = write_to_pipe,
                                                       .events = POLLIN,
                                                       .is_exclusive = true},
                                             writer = {.events = POLLOUT, .is_exclusive = true};

    *passage = (struct weft__passage){.size = size};
    for (unsigned end = 0; end < count; passage->count = ++end) {
        passage->ends[end].kind =
            end == WEFT__SOURCE || end == WEFT__PIPE_READER ? &reader : &writer;

        int status = weft__handle_enter(ends[end], &passage->ends[end]);
        if (status < 0) {
            weft__passage_leave(passage, NULL);
            return status;
        }
    }
    return 0;
}

void weft__passage_leave(struct weft__passage *passage, size_t *progress)
{
    for (unsigned end = 0; end < passage->count; end++)
        weft__handle_leave(&passage->ends[end]);
    if (progress)
        *progress = passage->moved;
}

bool weft__passage_is_closed(const struct weft__passage *passage)
{
    for (unsigned end = 0; end < passage->count; end++) {
        /* A close wakes the task, which orders this. */
        if (!weft__load(&passage->ends[end].handle->is_open, RELAXED))
            return true;
    }
    return false;
}

WEFT_ASYNC(int, await_close, ((const struct weft__passage *, passage)), ())
{
    WEFT_BEGIN;
    while (!weft__passage_is_closed(self->passage) && !weft__cancel_error())
        WEFT_SUSPEND();
    WEFT_RETURN(weft__cancel_error());
}

WEFT_ASYNC_DEFINE(int, weft__passage_wait,
                  ((struct weft__passage *, passage), (enum weft__passage_end, end)), (int status;))
{
    weft_io io = weft__handle_name(self->passage->ends[self->end].handle);
    unsigned interest = self->end == WEFT__SOURCE ? WEFT_READABLE : WEFT_WRITABLE;

    WEFT_BEGIN;
    /* A socket's error queue keeps it ready until the program empties that. */
    if (self->passage->waits++ >= WEFT__FUTILE_WAITS)
        WEFT_TRY(weft_sleep(WEFT__PAUSE_WHEN_FALSELY_READY));
    self->status = 0;
    WEFT_TRY(weft_select(WEFT_BRANCH(&self->status, weft_io_ready(io, interest)),
                         WEFT_BRANCH(NULL, await_close(self->passage))));
    if (weft__passage_is_closed(self->passage))
        WEFT_RETURN(-ECANCELED);
    WEFT_RETURN(self->status < 0 ? self->status : 0);
}
