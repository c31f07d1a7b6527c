/* Interfaces and reverse look-up. The latter is a job that owns its data, so that it can be
 * abandoned. */
#include "blocking/pool.h"
#include "io/core/address.h"
#include "io/core/control.h"
#include "io/core/perform.h"

#include <string.h>
#include <weft/blocking.h>
#include <weft/cancel.h>
#include <weft/worker.h>

WEFT_ASYNC_DEFINE(int, weft_interfaces, ((weft_interface *, interfaces), (size_t, capacity)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    if (!self->interfaces && self->capacity > 0)
        WEFT_RETURN(-EINVAL);
    WEFT__RETURN_PERFORMED((weft_io){0}, .opcode = WEFT__OP_LIST_INTERFACES,
                           .interfaces = {self->interfaces, self->capacity});
}

struct answer {
    int status;
    char name[WEFT_HOST_NAME_SIZE];
};

/* A job that is repeated is answered even if it is cancelled. */
WEFT_BLOCKING(struct answer, find_name, ((weft_address, address), (bool, is_repeated)))
{
    struct answer answer = {.status = is_repeated ? 0 : weft_cancelled()};

    if (answer.status == 0)
        answer.status = weft__control_system(
            weft__current_io(),
            &(struct weft__control){.kind = WEFT__FIND_NAME, .naming = {&address, answer.name}});
    return answer;
}

WEFT_ASYNC_DEFINE(int, weft__reverse_lookup,
                  ((weft_address, address), (char *, name), (size_t, size)),
                  (WEFT_HANDLE(struct answer) job; struct answer answer; int status;
                   bool is_repeated;))
{
    WEFT_BEGIN;
    if (!self->name || !weft__address_is_valid(&self->address))
        WEFT_RETURN(-EINVAL);
    if (!weft__address_is_ip(&self->address))
        WEFT_RETURN(-EAFNOSUPPORT);
    /* A shutdown cancels the job, but the caller may be shielded. */
    for (self->is_repeated = false;; self->is_repeated = true) {
        WEFT__CHECKPOINT();
        WEFT_RETURN_IF_ERROR(weft_spawn_blocking_to(weft__lookup_pool(weft_runtime_current()),
                                                    find_name(self->address, self->is_repeated),
                                                    &self->job));
        WEFT_AWAIT(self->status, weft_join(&self->job, &self->answer));
        if (self->status < 0) {
            weft_cancel(self->job);
            weft_detach(&self->job);
            WEFT_RETURN(self->status);
        }
        if (self->answer.status != -ECANCELED || self->is_repeated)
            break;
    }
    WEFT_RETURN_IF_ERROR(self->answer.status);

    size_t length = strlen(self->answer.name);
    if (length >= self->size)
        WEFT_RETURN(-ERANGE);
    memcpy(self->name, self->answer.name, length + 1);
    WEFT_RETURN((int)length);
}
