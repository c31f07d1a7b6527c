/* What can go wrong with a transfer, whether it is a system call or a ring's request. */
#pragma once

#include "faults/site.h"

#define RECEIVE_FAULTS \
    .hidden = {SHORT, EINTR, EAGAIN}, .reported = {ENOMEM, ECONNRESET, ECONNREFUSED, ETIMEDOUT}
#define SEND_FAULTS                   \
    .hidden = {SHORT, EINTR, EAGAIN}, \
    .reported = {ENOMEM, ENOBUFS, EPIPE, ECONNRESET, ETIMEDOUT, EHOSTUNREACH}
#define ACCEPT_FAULTS                                \
    .hidden = {EINTR, EAGAIN, ECONNABORTED, EPROTO}, \
    .reported = {EMFILE, ENFILE, ENOBUFS, ENOMEM, EPERM}, .lasting = EMFILE
#define READ_FAULTS .hidden = {SHORT, EINTR}, .reported = {EIO, ENOMEM}
#define WRITE_FAULTS .hidden = {SHORT, EINTR}, .reported = {EIO, ENOSPC, EDQUOT, EPIPE}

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
