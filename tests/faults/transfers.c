/* System calls that move data or connections: they fail, or move less than they could. */
#include "faults/transfers.h"

#include "faults/wrap.h"

#include <sys/epoll.h>
#include <sys/signalfd.h>

enum {
    MOST_DESCRIPTORS = 256
};

static struct {
    atomic_int set;
    atomic_uint events;
    atomic_ullong name;
} watched[MOST_DESCRIPTORS];

SITE(epoll_ctl, .reported = {EINVAL, ELOOP, ENOMEM, ENOSPC, EPERM}, .lasting = ENOSPC,
     .left_out = "EEXIST ENOENT: the answers that a descriptor is or is not in the set");

WRAPPER(int, epoll_ctl, (int set, int action, int descriptor, struct epoll_event *event))
{
    if (action == EPOLL_CTL_ADD && FAILS(&epoll_ctl_site))
        return -1;
    if (action != EPOLL_CTL_DEL && descriptor < MOST_DESCRIPTORS) {
        watched[descriptor].set = set;
        watched[descriptor].events = event->events;
        watched[descriptor].name = event->data.u64;
    }
    return REAL(epoll_ctl)(set, action, descriptor, event);
}

void raise_edge(int descriptor)
{
    if (descriptor >= MOST_DESCRIPTORS)
        return;

    struct epoll_event event = {watched[descriptor].events, {.u64 = watched[descriptor].name}};

    REAL(epoll_ctl)(watched[descriptor].set, EPOLL_CTL_MOD, descriptor, &event);
}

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
TRANSFER(ssize_t, read, (int descriptor, void *data, size_t size), (descriptor, data, size),
         size = size == sizeof(struct signalfd_siginfo) || size == 8 ? size : half_of(size),
         .hidden = {SHORT, EINTR, EAGAIN}, .reported = {READ_ERRORS});
TRANSFER(int, accept4, (int descriptor, struct sockaddr *address, socklen_t *size, int flags),
         (descriptor, address, size, flags), (void)0, ACCEPT_FAULTS);

TRANSFER(ssize_t, write, (int descriptor, const void *data, size_t size), (descriptor, data, size),
         size = half_of(size), .hidden = {SHORT, EINTR, EAGAIN}, .reported = {WRITE_ERRORS});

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
