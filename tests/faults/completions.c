/* Errors and short results from a ring. A request that is to fail is replaced by a message to its
 * own ring, which the kernel posts as a completion with the request's name and the error. */
#include "base/injection.h"
#include "faults/transfers.h"

#include <liburing.h>

SITE(ring_recv, COMPLETIONS, RECEIVE_FAULTS);
SITE(ring_recv_pooled, COMPLETIONS, .hidden = {SHORT, ENOBUFS, EAGAIN, ECANCELED},
     .reported = {ENOMEM, ECONNRESET});
SITE(ring_send, COMPLETIONS, SEND_FAULTS);
SITE(ring_send_zero_copy, COMPLETIONS, .hidden = {SHORT, EOPNOTSUPP, ENOMEM, ENOBUFS, EAGAIN},
     .reported = {EPIPE, ECONNRESET});
SITE(ring_accept, COMPLETIONS, ACCEPT_FAULTS);
SITE(ring_poll, COMPLETIONS, .hidden = {ECANCELED}, .reported = {ENOMEM});
SITE(ring_read, COMPLETIONS, READ_FAULTS);
SITE(ring_write, COMPLETIONS, WRITE_FAULTS);
SITE(ring_other, COMPLETIONS, .hidden = {EINTR, ECANCELED}, .reported = {EIO, ENOMEM, EMFILE});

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
    case IORING_OP_CLOSE:
        return NULL; /* it takes effect even when it fails */
    default:
        return &ring_other_site;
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
    struct site *site = site_of(sqe);
    int fault = site ? strike(site) : 0;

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
