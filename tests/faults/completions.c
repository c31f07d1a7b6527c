/* Errors and short results from a ring. A request that is to fail is replaced by a message to its
 * own ring, which the kernel posts as a completion with the request's name and the error. */
#include "base/injection.h"
#include "faults/transfers.h"

#include <liburing.h>

SITE(ring_recv, RECEIVE_FAULTS);
SITE(ring_recv_pooled, .manual = "recv", .hidden = {SHORT, EAGAIN, ECANCELED, EINTR, ENOBUFS},
     .reported = {RECEIVE_ERRORS});
SITE(ring_send, SEND_FAULTS);
SITE(ring_send_zero_copy, .manual = "send",
     .hidden = {SHORT, EAGAIN, EINTR, ENOBUFS, ENOMEM, EOPNOTSUPP}, .reported = {SEND_ERRORS});
SITE(ring_accept, ACCEPT_FAULTS);
SITE(ring_poll, .manual = "poll", .hidden = {ECANCELED, EINTR}, .reported = {EINVAL, ENOMEM});
SITE(ring_read, FILE_READ_FAULTS);
SITE(ring_write, FILE_WRITE_FAULTS);
SITE(ring_fsync, .manual = "fsync", .hidden = {ECANCELED, EINTR},
     .reported = {EDQUOT, EINVAL, EIO, ENOSPC, EROFS});

static struct site *site_of(const struct io_uring_sqe *sqe)
{
    switch (sqe->opcode) {
    case IORING_OP_RECV:
    case IORING_OP_RECVMSG:
        return sqe->flags & IOSQE_BUFFER_SELECT ? &ring_recv_pooled_site : &ring_recv_site;
    case IORING_OP_SEND:
    case IORING_OP_SENDMSG:
        return &ring_send_site;
    case IORING_OP_SEND_ZC:
        return &ring_send_zero_copy_site;
    case IORING_OP_ACCEPT:
        return &ring_accept_site;
    case IORING_OP_POLL_ADD:
        return &ring_poll_site;
    case IORING_OP_READ:
    case IORING_OP_READV:
    case IORING_OP_READ_FIXED:
        return &ring_read_site;
    case IORING_OP_WRITE:
    case IORING_OP_WRITEV:
    case IORING_OP_WRITE_FIXED:
        return &ring_write_site;
    case IORING_OP_FSYNC:
        return &ring_fsync_site;
    default:
        check_failed(__FILE__, __LINE__, "each kind of request has a site");
    }
}

static void redirect(struct io_uring_sqe *sqe, uint8_t opcode, struct iovec part)
{
    sqe->opcode = opcode;
    sqe->addr = (uintptr_t)part.iov_base;
    sqe->len = (unsigned)part.iov_len;
}

static void shorten(struct io_uring_sqe *sqe)
{
    if (sqe->opcode == IORING_OP_READV || sqe->opcode == IORING_OP_WRITEV) {
        struct iovec start = start_of((void *)(uintptr_t)sqe->addr, sqe->len);

        redirect(sqe, sqe->opcode == IORING_OP_READV ? IORING_OP_READ : IORING_OP_WRITE, start);
        return;
    }
    if (sqe->opcode != IORING_OP_RECVMSG && sqe->opcode != IORING_OP_SENDMSG) {
        sqe->len = sqe->flags & IOSQE_BUFFER_SELECT ? 1 : (unsigned)half_of(sqe->len);
        return;
    }

    const struct msghdr *message = (void *)(uintptr_t)sqe->addr;
    if (!message->msg_control) {
        struct iovec start = start_of(message->msg_iov, message->msg_iovlen);

        redirect(sqe, sqe->opcode == IORING_OP_RECVMSG ? IORING_OP_RECV : IORING_OP_SEND, start);
    }
}

void weft__inject_into_request(int ring_descriptor, struct io_uring_sqe *sqe)
{
    /* All requests come from one place, so the opcode stands for the caller. */
    int fault = strike_from(site_of(sqe), sqe->opcode);

    if (fault == SHORT) {
        if (is_stream(sqe->fd))
            shorten(sqe);
    } else if (fault) {
        /* The message's own completion has the name 0, which the driver ignores. */
        *sqe = (struct io_uring_sqe){.opcode = IORING_OP_MSG_RING,
                                     .fd = ring_descriptor,
                                     .len = (unsigned)-fault,
                                     .off = sqe->user_data};
    }
}
