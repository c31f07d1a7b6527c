/* Pipes, and descriptors that other processes share. They never go to a ring, whose write would
 * raise SIGPIPE at a moment that cannot be guarded. */
#include "io/stream/pipe.h"

#include "io/file/file.h"
#include "io/file/sigpipe.h"
#include "io/readiness.h"

#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

unsigned weft__traits_of(weft_io io)
{
    struct weft__handle *handle = weft__handle_lock(io);

    if (!handle)
        return 0;

    unsigned traits = handle->traits;
    weft__unlock(&handle->lock);
    return traits;
}

int weft_pipe_create(weft_pipe *reader, weft_pipe *writer)
{
    int ends[2];

    reader->io = writer->io = (weft_io){0};
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return -errno;
    return weft__handle_open_pair(&reader->io, &writer->io, ends, WEFT__PIPE_TRAITS);
}

/* A named pipe that is opened with no writer shows no hang-up until another has come and gone. */
static bool hides_hang_up(int original, int reopened)
{
    struct pollfd both[] = {{.fd = original}, {.fd = reopened}};

    return poll(both, 2, 0) > 0 && both[0].revents & ~both[1].revents & POLLHUP;
}

/* Opening it again gives flags of our own. That would make a terminal's master a new terminal. */
static int reopen(int descriptor, const struct stat *status)
{
    int flags = fcntl(descriptor, F_GETFL);
    unsigned number;
    char path[32];

    if (flags < 0 || (!S_ISFIFO(status->st_mode) &&
                      (!isatty(descriptor) || ioctl(descriptor, TIOCGPTN, &number) == 0)))
        return -1;
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);

    int own = open(path, (flags & O_ACCMODE) | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (own < 0 || !hides_hang_up(descriptor, own))
        return own;
    close(own);
    return -1;
}

int weft_pipe_open(weft_pipe *pipe, int descriptor)
{
    struct stat status;

    pipe->io = (weft_io){0};
    if (fstat(descriptor, &status) < 0)
        return -errno;

    int own = reopen(descriptor, &status);
    if (own >= 0)
        return weft__handle_open(&pipe->io, own, WEFT__PIPE_TRAITS);

    /* Each call on a socket says by itself that it must not block. */
    int traits =
        S_ISSOCK(status.st_mode) ? WEFT__POLLABLE | WEFT__STREAM : weft__file_traits(descriptor);
    if (traits < 0)
        traits = WEFT__STREAM | WEFT__NOT_SOCKET;
    if ((own = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0)
        return -errno;

    int result = weft__handle_adopt(&pipe->io, own, (unsigned)traits);
    if (result < 0)
        close(own);
    return result;
}

/* Gives 0 once the call will not block, or what the attempt should give instead. */
static int wait_if_blocking(const struct weft__operation *operation)
{
    int ready = weft__operation_may_block(operation) ? weft__operation_poll(operation) : 0;

    return ready < 0 ? ready : 0;
}

/* Whoever shares a blocking descriptor may have made it non-blocking. */
static ssize_t retry_if_early(const struct weft__operation *operation, ssize_t result)
{
    return result == -EAGAIN && weft__operation_may_block(operation) ? -EINTR : result;
}

static ssize_t read_now(struct weft__operation *operation)
{
    int status = wait_if_blocking(operation);

    if (status < 0)
        return status;
    return retry_if_early(operation, weft__system_result(read(operation->descriptor,
                                                              operation->data, operation->size)));
}

static ssize_t write_now(struct weft__operation *operation)
{
    int status = wait_if_blocking(operation);

    if (status < 0)
        return status;

    /* Readiness promises room for no more than this. */
    size_t size = weft__operation_may_block(operation) && operation->size > PIPE_BUF
                      ? PIPE_BUF
                      : operation->size;
    bool was_blocked = weft__sigpipe_hold();
    ssize_t written = write(operation->descriptor, operation->data, size);
    return retry_if_early(operation, weft__sigpipe_release(was_blocked, written, size));
}

static const struct weft__operation_kind reading = {
    .attempt = read_now, .events = POLLIN, .is_exclusive = true};
static const struct weft__operation_kind writing = {
    .attempt = write_now, .events = POLLOUT, .is_exclusive = true};

WEFT_ASYNC_DEFINE(ssize_t, weft__move_some,
                  ((weft_io, io), (unsigned, traits), (bool, is_write), (void *, data),
                   (size_t, size)),
                  (struct weft__operation operation; ssize_t result;))
{
    WEFT_BEGIN;
    if (!(self->traits & WEFT__NOT_SOCKET) && self->is_write) {
        WEFT_AWAIT(self->result, weft_send((weft_socket){self->io}, self->data, self->size));
    } else if (!(self->traits & WEFT__NOT_SOCKET)) {
        WEFT_AWAIT(self->result, weft_recv((weft_socket){self->io}, self->data, self->size));
    } else if (!(self->traits & WEFT__STREAM)) {
        WEFT_AWAIT(self->result,
                   weft__file_move_some(self->io, self->is_write, self->data, self->size));
    } else {
        self->operation = (struct weft__operation){.kind = self->is_write ? &writing : &reading,
                                                   .data = self->data,
                                                   .size = weft__transfer_size(self->size)};
        WEFT_AWAIT(self->result, weft__perform(self->io, &self->operation));
    }
    WEFT_RETURN(self->result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft_pipe_read, ((weft_pipe, pipe), (void *, data), (size_t, size)),
                  (ssize_t result;))
{
    WEFT_BEGIN;
    if (self->size == 0)
        WEFT_RETURN(-EINVAL);
    WEFT_AWAIT(self->result, weft__move_some(self->pipe.io, weft__traits_of(self->pipe.io), false,
                                             self->data, self->size));
    WEFT_RETURN(self->result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__pipe_write,
                  ((weft_pipe, pipe), (const void *, data), (size_t, size), (size_t *, written)),
                  (size_t done; ssize_t result; unsigned traits;))
{
    WEFT_BEGIN;
    if (self->size > SSIZE_MAX)
        WEFT_RETURN(-EINVAL);
    self->traits = weft__traits_of(self->pipe.io);
    self->done = 0;
    do {
        WEFT_TRY(self->result,
                 weft__move_some(self->pipe.io, self->traits, true, (char *)self->data + self->done,
                                 self->size - self->done));
        self->done += (size_t)self->result;
        if (self->written)
            *self->written = self->done;
    } while (self->done < self->size);
    WEFT_RETURN((ssize_t)self->done);
}
