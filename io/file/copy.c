/* Copying inside the kernel. A copy reserves its handles, and then moves the bytes step by step. */
#include "io/core/control.h"
#include "io/core/reservation.h"

#include <limits.h>

enum {
    LONGEST_FILE_STEP = 4 * 1024 * 1024, /* bounds the wait for a cancellation */
    LONGEST_SPLICE_STEP = 64 * 1024,     /* what a pipe holds */
};

/* The order in which a copy reserves its handles. */
enum end {
    SOURCE,
    SINK,
    PIPE_READER,
    PIPE_WRITER
};

struct copy {
    uint64_t size, sent; /* a copy to the end can pass a 32-bit size_t */
    struct weft__operation step;
    struct weft__reservations ends;
};

static void begin(struct copy *copy, size_t size)
{
    copy->size = size == WEFT_TO_END ? UINT64_MAX : size;
    copy->sent = 0;
    copy->ends.count = 0;
}

static void finish(struct copy *copy, size_t *progress)
{
    weft__release_reservations(&copy->ends);
    if (progress)
        *progress = copy->sent < SIZE_MAX ? (size_t)copy->sent : SIZE_MAX;
}

static void plan_step(struct copy *copy, enum weft__opcode opcode, enum end other, size_t most)
{
    uint64_t left = copy->size - copy->sent;

    copy->step = (struct weft__operation){.opcode = (uint8_t)opcode,
                                          .size = left < most ? (size_t)left : most,
                                          .copy.other = copy->ends.held[other].handle};
}

/* A count that wrapped would pass for an error. */
static ssize_t result_of(const struct copy *copy)
{
    return copy->sent < SSIZE_MAX ? (ssize_t)copy->sent : SSIZE_MAX;
}

static ssize_t result_at_end_of_source(const struct copy *copy)
{
    return copy->size == UINT64_MAX ? result_of(copy) : -ENODATA;
}

WEFT_ASYNC_DEFINE(ssize_t, weft__send_file,
                  ((weft_socket, socket), (weft_file, file), (uint64_t, offset), (size_t, size),
                   (size_t *, progress)),
                  (struct copy copy; ssize_t moved;))
{
    struct copy *copy = &self->copy;

    WEFT_BEGIN;
    WEFT__CHECKPOINT();
    if (self->offset > INT64_MAX)
        WEFT_RETURN(-EINVAL);
    begin(copy, self->size);
    WEFT_DEFER {
        finish(copy, self->progress);
    }
    WEFT_RETURN_IF_ERROR(weft__reserve(&copy->ends, self->file.io, WEFT__INPUT));
    WEFT_RETURN_IF_ERROR(weft__reserve(&copy->ends, self->socket.io, WEFT__OUTPUT));
    while (copy->sent < copy->size) {
        plan_step(copy, WEFT__OP_SEND_FILE, SOURCE, LONGEST_FILE_STEP);
        copy->step.copy.offset = self->offset + copy->sent;
        WEFT_TRY(self->moved, weft__perform_reserved(&copy->ends, self->socket.io, &copy->step));
        if (self->moved == 0)
            WEFT_RETURN(result_at_end_of_source(copy));
        copy->sent += (size_t)self->moved;
    }
    WEFT_RETURN(result_of(copy));
}

/* Gives how many bytes an earlier splice left in the pipe, or a negative errno. */
static int reserve_splice(struct copy *copy, weft_io from, weft_io to, const weft_pipe *pipe)
{
    const weft_io ends[] = {
        [SOURCE] = from, [SINK] = to, [PIPE_READER] = pipe[0].io, [PIPE_WRITER] = pipe[1].io};
    unsigned common_traits = WEFT__STREAM;

    for (enum end end = SOURCE; end <= PIPE_WRITER; end++) {
        int status =
            weft__reserve(&copy->ends, ends[end],
                          end == SOURCE || end == PIPE_READER ? WEFT__INPUT : WEFT__OUTPUT);

        if (status < 0)
            return status;
        common_traits &= weft__load(&copy->ends.held[end].handle->traits, RELAXED);
    }
    if (!common_traits)
        return -EINVAL;
    return weft__control(ends[PIPE_READER],
                         &(struct weft__control){.kind = WEFT__MEASURE_PIPE,
                                                 .writer = copy->ends.held[PIPE_WRITER].handle});
}

/* A splice moves bytes through a pipe, and cannot put them back into the source socket. So the
 * caller supplies the pipe, which keeps the bytes if the copy is cut short. */
WEFT_ASYNC_DEFINE(ssize_t, weft__splice,
                  ((weft_socket, from), (weft_socket, to), (const weft_pipe *, pipe),
                   (size_t, size), (size_t *, progress)),
                  (struct copy copy; ssize_t in_pipe, moved;))
{
    struct copy *copy = &self->copy;

    WEFT_BEGIN;
    if (!self->pipe)
        WEFT_RETURN(-EINVAL);
    begin(copy, self->size);
    WEFT_DEFER {
        finish(copy, self->progress);
    }
    WEFT_RETURN_IF_ERROR(self->in_pipe =
                             reserve_splice(copy, self->from.io, self->to.io, self->pipe));
    while (copy->sent < copy->size) {
        if (self->in_pipe == 0) {
            plan_step(copy, WEFT__OP_SPLICE_IN, PIPE_WRITER, LONGEST_SPLICE_STEP);
            WEFT_TRY(self->in_pipe,
                     weft__perform_reserved(&copy->ends, self->from.io, &copy->step));
            if (self->in_pipe == 0)
                WEFT_RETURN(result_at_end_of_source(copy));
        }
        plan_step(copy, WEFT__OP_SPLICE_OUT, PIPE_READER, (size_t)self->in_pipe);
        WEFT_TRY(self->moved, weft__perform_reserved(&copy->ends, self->to.io, &copy->step));
        if (self->moved == 0)
            WEFT_RETURN(result_at_end_of_source(copy));
        self->in_pipe -= self->moved;
        copy->sent += (size_t)self->moved;
    }
    WEFT_RETURN(result_of(copy));
}

static bool do_ranges_overlap(uint64_t first, uint64_t second, uint64_t size)
{
    return (first < second ? second - first : first - second) < size;
}

WEFT_ASYNC_DEFINE(ssize_t, weft__file_copy,
                  ((weft_file, from), (uint64_t, from_offset), (weft_file, to),
                   (uint64_t, to_offset), (size_t, size), (size_t *, progress)),
                  (struct copy copy; ssize_t moved;))
{
    struct copy *copy = &self->copy;

    WEFT_BEGIN;
    WEFT__CHECKPOINT();
    begin(copy, self->size);
    WEFT_DEFER {
        finish(copy, self->progress);
    }
    WEFT_RETURN_IF_ERROR(weft__reserve(&copy->ends, self->from.io, WEFT__INPUT));
    WEFT_RETURN_IF_ERROR(weft__reserve(&copy->ends, self->to.io, WEFT__OUTPUT));
    if (self->from_offset > INT64_MAX || self->to_offset > INT64_MAX ||
        (self->from.io.id == self->to.io.id &&
         do_ranges_overlap(self->from_offset, self->to_offset, copy->size)))
        WEFT_RETURN(-EINVAL);
    while (copy->sent < copy->size) {
        plan_step(copy, WEFT__OP_COPY_FILE, SOURCE, LONGEST_FILE_STEP);
        copy->step.copy.offset = self->from_offset + copy->sent;
        copy->step.copy.own_offset = self->to_offset + copy->sent;
        WEFT_TRY(self->moved, weft__perform_reserved(&copy->ends, self->to.io, &copy->step));
        if (self->moved == 0)
            WEFT_RETURN(result_at_end_of_source(copy));
        copy->sent += (size_t)self->moved;
    }
    WEFT_RETURN(result_of(copy));
}
