/* Holding several handles, and performing operations meanwhile. */
#include "io/core/reservation.h"

#include "io/core/handle.h"

int weft__reserve(struct weft__reservations *reservations, weft_io io,
                  enum weft__direction direction)
{
    struct weft__operation *operation = &reservations->held[reservations->count];

    *operation = (struct weft__operation){.opcode = WEFT__OP_RESERVE, .direction = direction};
    if (weft__operation_submit(operation, io))
        return (int)operation->result;
    reservations->count++;
    return 0;
}

void weft__release_reservations(struct weft__reservations *reservations)
{
    while (reservations->count > 0)
        weft__operation_cancel(&reservations->held[--reservations->count], -ECANCELED);
}

static bool is_any_closed(const struct weft__reservations *reservations)
{
    for (unsigned i = 0; i < reservations->count; i++) {
        if (!weft__handle_is_open(reservations->held[i].handle, reservations->held[i].generation))
            return true;
    }
    return false;
}

WEFT_ASYNC_DEFINE(ssize_t, weft__perform_reserved,
                  ((const struct weft__reservations *, reservations), (weft_io, io),
                   (struct weft__operation *, operation)),
                  ())
{
    struct weft__operation *operation = self->operation;

    WEFT_BEGIN;
    if (is_any_closed(self->reservations))
        WEFT_RETURN(-ECANCELED);
    operation->is_reserved = true;
    if (!weft__operation_start(operation, self->io) || !weft__operation_charge_budget(operation)) {
        for (;;) {
            WEFT_SUSPEND();
            if (weft__operation_poll(operation))
                break;
            if (is_any_closed(self->reservations))
                weft__operation_cancel(operation, -ECANCELED);
        }
    }
    /* If another thread closed the handle just before the operation started, the operation gave
     * -EBADF. To the caller that is still a close during the copy. */
    WEFT_RETURN(operation->result == -EBADF && is_any_closed(self->reservations)
                    ? -ECANCELED
                    : operation->result);
}
