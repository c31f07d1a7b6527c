/* What can go wrong with a transfer, whether it is a system call or a ring's request. */
#pragma once

#include "faults/site.h"

#define RECEIVE_ERRORS ECONNREFUSED, ECONNRESET, EHOSTUNREACH, EINVAL, ENOMEM, ENOTCONN, ETIMEDOUT
#define RECEIVE_FAULTS \
    .manual = "recv", .hidden = {SHORT, EINTR, EAGAIN}, .reported = {RECEIVE_ERRORS}

#define SEND_ERRORS                                                                               \
    EACCES, EALREADY, ECONNRESET, EDESTADDRREQ, EHOSTUNREACH, EISCONN, EMSGSIZE, ENOTCONN, EPIPE, \
        ETIMEDOUT
/* From a zero-copy send, these only mean that the bytes must be copied. */
#define SEND_REFUSALS EINVAL, ENOBUFS, ENOMEM, EOPNOTSUPP
#define SEND_FAULTS \
    .manual = "send", .hidden = {SHORT, EINTR, EAGAIN}, .reported = {SEND_ERRORS, SEND_REFUSALS}

/* The manual says to retry the errors of a connection that died in the backlog. */
#define ACCEPT_FAULTS                                                                        \
    .manual = "accept", .hidden = {EAGAIN,   ECONNABORTED, EHOSTDOWN, EHOSTUNREACH, EINTR,   \
                                   ENETDOWN, ENETUNREACH,  ENONET,    ENOPROTOOPT,  EPROTO}, \
    .reported = {EINVAL, EMFILE, ENFILE, ENOBUFS, ENOMEM, EOPNOTSUPP, EPERM}, .lasting = EMFILE

#define READ_ERRORS EINVAL, EIO, EISDIR, ENOMEM
#define WRITE_ERRORS EDESTADDRREQ, EDQUOT, EFBIG, EINVAL, EIO, ENOSPC, EPERM, EPIPE

/* Nothing says when a file that would block is ready. */
#define FILE_READ_FAULTS \
    .manual = "read readv", .hidden = {SHORT, EINTR}, .reported = {READ_ERRORS, EAGAIN, EOPNOTSUPP}
#define FILE_WRITE_FAULTS                               \
    .manual = "write writev", .hidden = {SHORT, EINTR}, \
    .reported = {WRITE_ERRORS, EAGAIN, EOPNOTSUPP}

/* Says whether a transfer on it may be cut short, as a datagram may not. */
bool is_stream(int descriptor);

static inline size_t half_of(size_t size)
{
    return size - size / 2;
}

/* Half of the first part that has any bytes. */
static inline struct iovec start_of(const struct iovec *parts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (parts[i].iov_len > 0)
            return (struct iovec){parts[i].iov_base, half_of(parts[i].iov_len)};
    }
    return (struct iovec){0};
}
