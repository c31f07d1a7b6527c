/* The ring's entries for requests on files and paths. */
#pragma once

#include "io/drivers/posix/state.h"

#include <liburing.h>

/* Fills in a zeroed entry, for a request that may block and whose opcode has `suits_ring`. */
void weft__prepare_file_request(struct weft__operation *operation, struct io_uring_sqe *sqe);

/* Says whether an older kernel's ring may lack the opcode, and then give -EINVAL. */
static inline bool weft__uring_may_lack(const struct weft__operation *operation)
{
    return operation->opcode == WEFT__OP_MAKE_DIRECTORY || operation->opcode == WEFT__OP_LINK ||
           operation->opcode == WEFT__OP_SYMLINK;
}
