/* Listing the network interfaces. */
#include "io/core/perform.h"

WEFT_ASYNC_DEFINE(int, weft_interfaces, ((weft_interface *, interfaces), (size_t, capacity)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    if (!self->interfaces && self->capacity > 0)
        WEFT_RETURN(-EINVAL);
    WEFT__RETURN_PERFORMED((weft_io){0}, .opcode = WEFT__OP_LIST_INTERFACES,
                           .interfaces = {self->interfaces, self->capacity});
}
