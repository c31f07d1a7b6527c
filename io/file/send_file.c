/* Copying from a file to a socket inside the kernel. */
#include "io/file/passage.h"
#include "io/file/sigpipe.h"

#include <sys/sendfile.h>
#include <weft/blocking.h>

enum {
    LONGEST_STEP = 4 * 1024 * 1024 /* bounds the wait for a cancellation */
};

/* The socket does not block, but the disk may. */
WEFT_BLOCKING(ssize_t, send_part, ((const struct weft__passage *, passage), (uint64_t, start)))
{
    off_t offset = (off_t)(start + passage->moved);
    size_t size = weft__passage_step(passage, LONGEST_STEP);
    bool was_blocked = weft__sigpipe_hold();
    ssize_t sent = sendfile(passage->ends[WEFT__SINK].descriptor,
                            passage->ends[WEFT__SOURCE].descriptor, &offset, size);

    return weft__sigpipe_release(was_blocked, sent, size);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__send_file,
                  ((weft_socket, socket), (weft_file, file), (uint64_t, offset), (size_t, size),
                   (size_t *, progress)),
                  (struct weft__passage passage; ssize_t result;))
{
    struct weft__passage *passage = &self->passage;

    WEFT_BEGIN;
    WEFT__CHECKPOINT();
    if (self->offset > INT64_MAX)
        WEFT_RETURN(-EINVAL);
    WEFT_RETURN_IF_ERROR(
        weft__passage_enter(passage, (weft_io[]){self->file.io, self->socket.io}, 2, self->size));
    WEFT_DEFER {
        weft__passage_leave(passage, self->progress);
    }
    while (passage->moved < passage->size) {
        if (weft__passage_is_closed(passage))
            WEFT_RETURN(-ECANCELED);
        WEFT_TRY(weft_offload(send_part(passage, self->offset), &self->result));
        if (self->result > 0) {
            passage->moved += (size_t)self->result;
            passage->waits = 0;
        } else if (self->result == 0) {
            WEFT_RETURN(weft__passage_at_end(passage));
        } else if (self->result == -EAGAIN) {
            WEFT_TRY(weft__passage_wait(passage, WEFT__SINK));
        } else if (self->result != -EINTR) {
            WEFT_RETURN(self->result);
        }
    }
    WEFT_RETURN((ssize_t)passage->moved);
}
