/* Copying between sockets inside the kernel. Nothing can put bytes back into a socket, so the pipe
 * that they pass through is the caller's, and keeps them when a copy is cut short. */
#include "io/file/passage.h"
#include "io/file/sigpipe.h"
#include "io/uring/receiver.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum {
    LONGEST_STEP = 64 * 1024
};

/* Gives how many bytes an earlier copy left in the pipe, or a negative errno. */
static int examine(const struct weft__passage *passage)
{
    const struct weft__operation *ends = passage->ends;
    struct stat reader, writer;
    int held;

    for (unsigned end = 0; end < WEFT__MOST_ENDS; end++) {
        if (!ends[end].holds || !(ends[end].handle->traits & WEFT__POLLABLE))
            return -EINVAL;
    }
    if (fstat(ends[WEFT__PIPE_READER].descriptor, &reader) < 0 ||
        fstat(ends[WEFT__PIPE_WRITER].descriptor, &writer) < 0)
        return -errno;
    /* With the ends of two pipes, the copy would spin on bytes that never come out. */
    if (!S_ISFIFO(reader.st_mode) || reader.st_dev != writer.st_dev ||
        reader.st_ino != writer.st_ino)
        return -EINVAL;
    return ioctl(ends[WEFT__PIPE_READER].descriptor, FIONREAD, &held) < 0 ? -errno : held;
}

/* Empties the pipe if it holds anything, and otherwise fills it. */
static ssize_t splice_now(struct weft__passage *passage, size_t held)
{
    if (!held && weft__is_read_ahead(&passage->ends[WEFT__SOURCE])) {
        weft__receiver_take(&passage->ends[WEFT__SOURCE]);
        return passage->ends[WEFT__SOURCE].result;
    }

    int from = passage->ends[held ? WEFT__PIPE_READER : WEFT__SOURCE].descriptor;
    int to = passage->ends[held ? WEFT__SINK : WEFT__PIPE_WRITER].descriptor;
    size_t size = weft__passage_step(passage, held ?: LONGEST_STEP);
    bool was_blocked = weft__sigpipe_hold();

    return weft__sigpipe_release(was_blocked, splice(from, NULL, to, NULL, size, SPLICE_F_NONBLOCK),
                                 size);
}

/* A splice never passes the mark of TCP's urgent data, and shows it as the end or as no input. This
 * moves one byte past it into the empty pipe. Elsewhere it gives `result` back. */
WEFT__COLD static ssize_t pass_urgent_mark(const struct weft__passage *passage, ssize_t result)
{
    const struct weft__operation *source = &passage->ends[WEFT__SOURCE];
    int is_at_mark;
    char byte;

    if (weft__is_read_ahead(source) || ioctl(source->descriptor, SIOCATMARK, &is_at_mark) < 0 ||
        !is_at_mark)
        return result;
    /* The byte leaves the socket only once the pipe has it. */
    result = weft__system_result(recv(source->descriptor, &byte, 1, MSG_PEEK | MSG_DONTWAIT));
    if (result > 0)
        result = weft__system_result(write(passage->ends[WEFT__PIPE_WRITER].descriptor, &byte, 1));
    if (result > 0)
        result = weft__system_result(recv(source->descriptor, &byte, 1, MSG_DONTWAIT));
    return result;
}

WEFT_ASYNC_DEFINE(ssize_t, weft__splice,
                  ((weft_socket, from), (weft_socket, to), (const weft_pipe *, pipe),
                   (size_t, size), (size_t *, progress)),
                  (struct weft__passage passage; size_t held; ssize_t result;))
{
    struct weft__passage *passage = &self->passage;

    WEFT_BEGIN;
    if (!self->pipe)
        WEFT_RETURN(-EINVAL);
    WEFT_RETURN_IF_ERROR(weft__passage_enter(
        passage, (weft_io[]){self->from.io, self->to.io, self->pipe[0].io, self->pipe[1].io},
        WEFT__MOST_ENDS, self->size));
    WEFT_DEFER {
        weft__passage_leave(passage, self->progress);
    }
    WEFT_RETURN_IF_ERROR(self->result = examine(passage));
    passage->ends[WEFT__SOURCE].handle->is_drained = false;
    for (self->held = (size_t)self->result; passage->moved < passage->size;) {
        WEFT__CHECKPOINT();
        if (weft__passage_is_closed(passage))
            WEFT_RETURN(-ECANCELED);

        bool has_waited = self->result == -EAGAIN;
        self->result = splice_now(passage, self->held);
        if (!self->held && (self->result == 0 || (self->result == -EAGAIN && has_waited)))
            self->result = pass_urgent_mark(passage, self->result);
        if (self->result > 0)
            passage->waits = 0;
        if (self->result == -EAGAIN) {
            WEFT_TRY(weft__passage_wait(passage, self->held ? WEFT__SINK : WEFT__SOURCE));
        } else if (self->result == 0) {
            WEFT_RETURN(weft__passage_at_end(passage));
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
