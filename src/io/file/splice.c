/* Copying to a socket inside the kernel. Each copy holds its handles from start to end, through
 * operations that are never performed, and waits for readiness between system calls. */
#include "io/file/file.h"
#include "io/file/sigpipe.h"

#include <sys/sendfile.h>
#include <unistd.h>
#include <weft/blocking.h>
#include <weft/task.h>

enum {
    FILE_STEP = 4 * 1024 * 1024, /* bounds the wait for a cancellation */
    PIPE_STEP = 64 * 1024,
};

struct passage {
    struct weft__operation source, sink;
    size_t moved;
};

static int enter(struct passage *passage, weft_io from, weft_io to)
{
    static const struct weft__operation_kind reader = {.events = POLLIN, .is_exclusive = true},
                                             writer = {.events = POLLOUT, .is_exclusive = true};

    *passage = (struct passage){.source.kind = &reader, .sink.kind = &writer};

    int status = weft__handle_enter(from, &passage->source);
    if (status == 0 && (status = weft__handle_enter(to, &passage->sink)) < 0)
        weft__handle_leave(&passage->source);
    return status;
}

static void leave(struct passage *passage, size_t *progress)
{
    weft__handle_leave(&passage->source);
    weft__handle_leave(&passage->sink);
    if (progress)
        *progress = passage->moved;
}

static bool is_closed(const struct passage *passage)
{
    return !weft__load(&passage->source.handle->is_open, RELAXED) ||
           !weft__load(&passage->sink.handle->is_open, RELAXED);
}

static size_t next_step(const struct passage *passage, size_t size, size_t most)
{
    return size - passage->moved < most ? size - passage->moved : most;
}

static ssize_t at_end(const struct passage *passage, size_t size)
{
    return size == WEFT_TO_END ? (ssize_t)passage->moved : -ENODATA;
}

/* The socket does not block, but the disk may. */
WEFT_BLOCKING(ssize_t, send_part,
              ((const struct passage *, passage), (off_t, offset), (size_t, size)))
{
    bool was_blocked = weft__sigpipe_hold();

    return weft__sigpipe_release(
        was_blocked, sendfile(passage->sink.descriptor, passage->source.descriptor, &offset, size),
        size);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__send_file,
                  ((weft_socket, socket), (weft_file, file), (uint64_t, offset), (size_t, size),
                   (size_t *, progress)),
                  (struct passage passage; ssize_t result;))
{
    struct passage *passage = &self->passage;

    WEFT_BEGIN;
    WEFT__CHECKPOINT();
    if (self->offset > INT64_MAX)
        WEFT_RETURN(-EINVAL);
    if ((self->result = enter(passage, self->file.io, self->socket.io)) < 0)
        WEFT_RETURN(self->result);
    WEFT_DEFER {
        leave(passage, self->progress);
    }
    while (passage->moved < self->size) {
        if (is_closed(passage))
            WEFT_RETURN(-ECANCELED);
        WEFT_TRY(weft_offload(send_part(passage, (off_t)(self->offset + passage->moved),
                                        next_step(passage, self->size, FILE_STEP)),
                              &self->result));
        if (self->result > 0)
            passage->moved += (size_t)self->result;
        else if (self->result == 0)
            WEFT_RETURN(at_end(passage, self->size));
        else if (self->result != -EAGAIN && self->result != -EINTR)
            WEFT_RETURN(self->result);
        else if (!is_closed(passage))
            WEFT_TRY(weft_ready(self->socket, WEFT_WRITABLE));
    }
    WEFT_RETURN((ssize_t)passage->moved);
}

static ssize_t splice_now(int from, int to, size_t size)
{
    bool was_blocked = weft__sigpipe_hold();

    return weft__sigpipe_release(was_blocked, splice(from, NULL, to, NULL, size, SPLICE_F_NONBLOCK),
                                 size);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__splice,
                  ((weft_socket, from), (weft_socket, to), (size_t, size), (size_t *, progress)),
                  (struct passage passage; int pipe[2]; size_t held; ssize_t result;))
{
    struct passage *passage = &self->passage;

    WEFT_BEGIN;
    if ((self->result = enter(passage, self->from.io, self->to.io)) < 0)
        WEFT_RETURN(self->result);
    WEFT_DEFER {
        leave(passage, self->progress);
    }
    if (!passage->source.holds || !passage->sink.holds)
        WEFT_RETURN(-EINVAL);
    if (pipe2(self->pipe, O_CLOEXEC | O_NONBLOCK) < 0)
        WEFT_RETURN(-errno);
    WEFT_DEFER {
        close(self->pipe[0]);
        close(self->pipe[1]);
    }
    passage->source.handle->is_drained = false;
    for (self->held = 0; passage->moved < self->size;) {
        WEFT__CHECKPOINT();
        if (is_closed(passage))
            WEFT_RETURN(-ECANCELED);
        self->result = self->held ? splice_now(self->pipe[0], passage->sink.descriptor, self->held)
                                  : splice_now(passage->source.descriptor, self->pipe[1],
                                               next_step(passage, self->size, PIPE_STEP));
        if (self->result == -EAGAIN) {
            WEFT_TRY(self->held ? weft_ready(self->to, WEFT_WRITABLE)
                                : weft_ready(self->from, WEFT_READABLE));
        } else if (self->result == 0) {
            WEFT_RETURN(at_end(passage, self->size));
        } else if (self->result < 0) {
            if (self->result != -EINTR)
                WEFT_RETURN(self->result);
        } else if (self->held) {
            self->held -= (size_t)self->result;
            passage->moved += (size_t)self->result;
        } else {
            self->held = (size_t)self->result;
        }
    }
    WEFT_RETURN((ssize_t)passage->moved);
}
