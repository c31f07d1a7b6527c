/* The system calls on whatever is read or written in order, and is not a socket. */
#include "io/drivers/posix/pipes.h"

#include "io/drivers/posix/descriptor.h"
#include "io/drivers/posix/files.h"
#include "io/drivers/posix/libc_gaps.h"
#include "io/drivers/posix/readiness.h"
#include "io/drivers/posix/sigpipe.h"
#include "io/drivers/posix/transfers.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

int weft__open_pipe(weft_io *reader, weft_io *writer)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return -errno;
    return weft__open_descriptor_pair(reader, writer, ends, WEFT__PIPE_TRAITS);
}

/* A named pipe that is opened with no writer shows no hang-up until another has come and gone. */
static bool hides_hang_up(int original, int reopened)
{
    struct pollfd both[] = {{.fd = original}, {.fd = reopened}};

    return poll(both, 2, 0) > 0 && both[0].revents & ~both[1].revents & POLLHUP;
}

/* Opens a pipe or a terminal again through /proc, so that weft can set O_NONBLOCK without affecting
 * other processes. It refuses a terminal's master, since opening that makes a new terminal. */
static int reopen(int descriptor, const struct stat *status)
{
    int flags = fcntl(descriptor, F_GETFL);
    unsigned number;
    char path[32];

    if (flags < 0)
        return -errno;
    if (!S_ISFIFO(status->st_mode) &&
        (!isatty(descriptor) || ioctl(descriptor, TIOCGPTN, &number) == 0))
        return -ENOTTY;
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);

    int own = (int)TEMP_FAILURE_RETRY(
        open(path, (flags & O_ACCMODE) | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (own < 0)
        return -errno;
    if (!hides_hang_up(descriptor, own))
        return own;
    close(own);
    return -ENXIO;
}

int weft__reopen_blocking(int descriptor)
{
    struct stat status;
    int own = weft__system_status(fstat(descriptor, &status)) ?: reopen(descriptor, &status);

    if (own < 0 || fcntl(own, F_SETFL, 0) == 0)
        return own;

    int error = -errno;
    close(own);
    return error;
}

int weft__share_as_pipe(weft_io *io, int descriptor)
{
    struct stat status;

    if (fstat(descriptor, &status) < 0)
        return -errno;

    int own = reopen(descriptor, &status);
    if (own >= 0)
        return weft__open_descriptor(io, own, WEFT__PIPE_TRAITS);

    /* A socket needs no O_NONBLOCK, because each receive and send passes MSG_DONTWAIT. */
    int traits =
        S_ISSOCK(status.st_mode) ? WEFT__POLLABLE | WEFT__STREAM : weft__file_traits(descriptor);
    if (traits < 0 && traits != -ESPIPE)
        return traits;
    return weft__share_descriptor(
        io, descriptor, traits < 0 ? WEFT__PIPE_TRAITS | WEFT__BLOCKING : (unsigned)traits);
}

/* A terminal gives EIO once its other end has gone, but also to a reader in the background. */
static ssize_t explain_input_error(int descriptor)
{
    struct pollfd request = {.fd = descriptor};
    struct stat status;

    if (fstat(descriptor, &status) < 0 || poll(&request, 1, 0) < 0)
        return -errno;
    return S_ISCHR(status.st_mode) && request.revents & POLLHUP ? 0 : -EIO;
}

ssize_t weft__attempt_read(struct weft__operation *operation)
{
    if (!weft__request_of(operation)->side)
        return weft__read_file(operation);

    int descriptor = weft__descriptor_of(operation);
    ssize_t result = weft__check_blocking(operation, WEFT__INPUT)
                         ?: weft__system_result(
                                read(descriptor, operation->data, weft__attempt_size(operation)));
    return result == -EIO ? explain_input_error(descriptor) : result;
}

ssize_t weft__attempt_write(struct weft__operation *operation)
{
    const struct weft__request *request = weft__request_of(operation);
    struct iovec part = {(void *)weft__unsent(operation), weft__attempt_size(operation)};
    int status = weft__check_blocking(operation, WEFT__OUTPUT);

    if (status < 0)
        return status;
    if (!(request->traits & WEFT__STREAM)) {
        ssize_t written = pwritev2(weft__descriptor_of(operation), &part, 1, WEFT__OWN_POSITION, 0);

        /* A write that takes nothing must fail, or the caller would repeat it for ever. */
        return written == 0 && part.iov_len > 0 ? -ENOSPC : weft__system_result(written);
    }
    /* On a blocking pipe, readiness promises room for only PIPE_BUF bytes. */
    if (request->blocks && part.iov_len > PIPE_BUF)
        part.iov_len = PIPE_BUF;

    bool was_blocked = weft__sigpipe_block();
    ssize_t written = write(weft__descriptor_of(operation), part.iov_base, part.iov_len);
    return weft__sigpipe_restore(was_blocked, written, part.iov_len);
}
