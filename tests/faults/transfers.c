/* System calls that move data or connections: they fail, or move less than they could. */
#include "faults/transfers.h"

#include "faults/edges.h"
#include "faults/scenarios/scenario.h"
#include "faults/wrap.h"

#include <sys/ioctl.h>
#include <sys/signalfd.h>

static ssize_t conclude(int descriptor, int fault, ssize_t result)
{
    int error = fault && fault != SHORT ? fault : errno;

    if (fault == SHORT || fault == EAGAIN)
        raise_edge(descriptor);
    errno = error;
    return result;
}

/* The parameters include `descriptor`. `shorten` is a statement that halves the request. */
#define TRANSFER(type, name, parameters, arguments, shorten, ...)                   \
    SITE(name, __VA_ARGS__);                                                        \
    WRAPPER(type, name, parameters)                                                 \
    {                                                                               \
        int fault = STRIKE(&name##_site);                                           \
                                                                                    \
        if (fault == SHORT && is_stream(descriptor)) {                              \
            shorten;                                                                \
        }                                                                           \
        return (type)conclude(descriptor, fault,                                    \
                              fault && fault != SHORT ? -1 : REAL(name) arguments); \
    }                                                                               \
    struct site

TRANSFER(ssize_t, recv, (int descriptor, void *data, size_t size, int flags),
         (descriptor, data, size, flags), size = half_of(size), RECEIVE_FAULTS);
TRANSFER(ssize_t, send, (int descriptor, const void *data, size_t size, int flags),
         (descriptor, data, size, flags), size = half_of(size), SEND_FAULTS);
TRANSFER(int, accept4, (int descriptor, struct sockaddr *address, socklen_t *size, int flags),
         (descriptor, address, size, flags), (void)0, ACCEPT_FAULTS);

SITE(read, .hidden = {SHORT, EINTR, EAGAIN}, .reported = {READ_ERRORS});

static bool is_blocking_pipe(int descriptor)
{
    return UNFAULTED(fcntl(descriptor, F_GETPIPE_SZ) > 0 &&
                     !(fcntl(descriptor, F_GETFL) & O_NONBLOCK));
}

static bool is_watcher(int descriptor)
{
    char path[32], kind[32] = "";

    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return UNFAULTED(readlink(path, kind, sizeof kind - 1)) > 0 && strstr(kind, "inotify");
}

WRAPPER(ssize_t, read, (int descriptor, void *data, size_t size))
{
    int fault = STRIKE(&read_site);

    /* A spawn waits for its child's report, in a read that only a signal can spoil. */
    if (fault && fault != EINTR && size == sizeof(int) && is_blocking_pipe(descriptor))
        fault = 0;
    /* From inotify, either would say that the first event is longer than the read. */
    if ((fault == EINVAL || fault == SHORT) && is_watcher(descriptor))
        fault = 0;
    /* Signals and counters come only whole. */
    if (fault == SHORT && is_stream(descriptor) && size != sizeof(struct signalfd_siginfo) &&
        size != 8)
        size = half_of(size);
    return conclude(descriptor, fault,
                    fault && fault != SHORT ? -1 : REAL(read)(descriptor, data, size));
}

SITE(write, .hidden = {SHORT, EINTR, EAGAIN}, .reported = {WRITE_ERRORS});

static bool is_empty_pipe(int descriptor)
{
    int held;

    return UNFAULTED(fcntl(descriptor, F_GETPIPE_SZ) > 0 &&
                     ioctl(descriptor, FIONREAD, &held) == 0 && held == 0);
}

WRAPPER(ssize_t, write, (int descriptor, const void *data, size_t size))
{
    int fault = STRIKE(&write_site);

    /* A splice relies on room for one byte in its empty pipe, and never waits for that pipe. */
    if (fault == EAGAIN && size == 1 && is_empty_pipe(descriptor))
        fault = 0;
    if (fault == SHORT && is_stream(descriptor))
        size = half_of(size);
    return conclude(descriptor, fault,
                    fault && fault != SHORT ? -1 : REAL(write)(descriptor, data, size));
}

#define SHORT_BATCH (fault == SHORT ? (unsigned)half_of(count) : count)

TRANSFER(int, recvmmsg,
         (int descriptor, struct mmsghdr *batch, unsigned count, int flags, struct timespec *limit),
         (descriptor, batch, SHORT_BATCH, flags, limit), (void)0, RECEIVE_FAULTS);
TRANSFER(int, sendmmsg, (int descriptor, struct mmsghdr *batch, unsigned count, int flags),
         (descriptor, batch, SHORT_BATCH, flags), (void)0, SEND_FAULTS);
TRANSFER(ssize_t, sendfile64, (int descriptor, int file, off_t *offset, size_t size),
         (descriptor, file, offset, size), size = half_of(size), .hidden = {SHORT, EINTR, EAGAIN},
         .reported = {EINVAL, EIO, ENOMEM, EOVERFLOW, EPIPE, ESPIPE});
TRANSFER(ssize_t, splice,
         (int descriptor, off_t *from, int sink, off_t *to, size_t size, unsigned flags),
         (descriptor, from, sink, to, size, flags), size = half_of(size),
         .hidden = {SHORT, EINTR, EAGAIN}, .reported = {ECONNRESET, EINVAL, ENOMEM, EPIPE, ESPIPE});

#define VECTORED(name, ...)                                                                   \
    TRANSFER(ssize_t, name,                                                                   \
             (int descriptor, const struct iovec *parts, int count, off_t offset, int flags), \
             (descriptor,                                                                     \
              fault == SHORT ? (struct iovec[]){start_of(parts, (size_t)count)} : parts,      \
              fault == SHORT ? 1 : count, offset, flags),                                     \
             (void)0, __VA_ARGS__)

VECTORED(preadv64v2, FILE_READ_FAULTS);
VECTORED(pwritev64v2, FILE_WRITE_FAULTS);

static ssize_t transfer_message(int fault, ssize_t (*real)(int, struct msghdr *, int),
                                int descriptor, struct msghdr *message, int flags)
{
    if (fault != SHORT || !is_stream(descriptor) || message->msg_control)
        return conclude(descriptor, fault,
                        fault && fault != SHORT ? -1 : real(descriptor, message, flags));

    struct iovec start = start_of(message->msg_iov, message->msg_iovlen);
    return conclude(descriptor, fault,
                    real(descriptor, &(struct msghdr){.msg_iov = &start, .msg_iovlen = 1}, flags));
}

SITE(recvmsg, RECEIVE_FAULTS);
SITE(sendmsg, SEND_FAULTS);

WRAPPER(ssize_t, recvmsg, (int descriptor, struct msghdr *message, int flags))
{
    return transfer_message(STRIKE(&recvmsg_site), REAL(recvmsg), descriptor, message, flags);
}

WRAPPER(ssize_t, sendmsg, (int descriptor, struct msghdr *message, int flags))
{
    return transfer_message(STRIKE(&sendmsg_site), REAL(sendmsg), descriptor, message, flags);
}
