/* Waiting until any handle is ready. */
#include "io/core/control.h"
#include "io/core/perform.h"

#include <weft/select.h>

int weft_pollable_open(weft_pollable *pollable, int descriptor)
{
    return weft__open(&pollable->io, &(struct weft__opening){.kind = WEFT__SHARE_AS_POLLABLE,
                                                             .descriptor = descriptor});
}

WEFT_ASYNC(int, wait_in, ((weft_io, io), (enum weft__direction, direction), (unsigned, interest)),
           (struct weft__operation operation;))
{
    WEFT_BEGIN;
    WEFT__RETURN_PERFORMED(self->io, .opcode = WEFT__OP_READY, .direction = self->direction,
                           .interest = self->interest);
}

WEFT_ASYNC_DEFINE(int, weft_io_ready, ((weft_io, io), (unsigned, interest)), (int input, output;))
{
    WEFT_BEGIN;
    if (self->interest == WEFT_READABLE || self->interest == WEFT_WRITABLE) {
        WEFT_AWAIT(self->input,
                   wait_in(self->io, self->interest == WEFT_READABLE ? WEFT__INPUT : WEFT__OUTPUT,
                           self->interest));
        WEFT_RETURN(self->input);
    }
    if (self->interest != (WEFT_READABLE | WEFT_WRITABLE))
        WEFT_RETURN(-EINVAL);

    /* An operation can wait in only one direction, so this selects between two. Whichever wins
     * reports the readiness of both directions. */
    self->input = self->output = 0;
    WEFT_TRY(
        weft_select(WEFT_BRANCH(&self->input, wait_in(self->io, WEFT__INPUT, self->interest)),
                    WEFT_BRANCH(&self->output, wait_in(self->io, WEFT__OUTPUT, self->interest))));
    /* The branch that lost gives -ECANCELED, or nothing if it never started. */
    WEFT_RETURN(self->output > 0 || self->input == 0 ||
                        (self->input == -ECANCELED && self->output < 0)
                    ? self->output
                    : self->input);
}
