/* Errors and short results from a ring. A request that is to fail is replaced by a message to its
 * own ring, which the kernel posts as a completion with the request's name and the error. */
#include "base/injection.h"
#include "faults/edges.h"
#include "faults/path_calls.h"
#include "faults/transfers.h"
#include "io/drivers/posix/state.h"

#include <liburing.h>

/* The kernel cancels a request of its own accord when it can start no thread for it. */
#define RETRIED SHORT, EAGAIN, ECANCELED, EINTR

SITE(ring_recv, .manual = "recv", .hidden = {RETRIED}, .reported = {RECEIVE_ERRORS});
SITE(ring_recv_pooled, .manual = "recv", .hidden = {RETRIED}, .reported = {RECEIVE_ERRORS});
SITE(ring_send, .manual = "send", .hidden = {RETRIED}, .reported = {SEND_ERRORS, SEND_REFUSALS});
SITE(ring_sendmsg, .manual = "send", .hidden = {RETRIED}, .reported = {SEND_ERRORS, SEND_REFUSALS});
SITE(ring_send_zero_copy, .manual = "send", .hidden = {RETRIED, SEND_REFUSALS},
     .reported = {SEND_ERRORS});
SITE(ring_read, .manual = "read readv", .hidden = {RETRIED}, .reported = {READ_ERRORS, EOPNOTSUPP});
SITE(ring_write, .manual = "write writev", .hidden = {RETRIED},
     .reported = {WRITE_ERRORS, EOPNOTSUPP});
SITE(ring_fsync, .manual = "fsync", .hidden = {EAGAIN, ECANCELED, EINTR},
     .reported = {EDQUOT, EINVAL, EIO, ENOSPC, EROFS});

#define PUT_OFF EAGAIN, ECANCELED, EINTR

SITE(ring_fallocate, .manual = "fallocate", .hidden = {PUT_OFF}, .reported = {ALLOCATE_ERRORS});
SITE(ring_rename, .manual = "rename", .hidden = {PUT_OFF}, .reported = {RENAME_ERRORS});
SITE(ring_unlink, .manual = "unlink rmdir", .hidden = {PUT_OFF}, .reported = {UNLINK_ERRORS});
SITE(ring_mkdir, .manual = "mkdir", .hidden = {PUT_OFF, EINVAL}, .reported = {MKDIR_ERRORS});
SITE(ring_link, .manual = "link", .hidden = {PUT_OFF, EINVAL}, .reported = {LINK_ERRORS});
SITE(ring_symlink, .manual = "symlink", .hidden = {PUT_OFF, EINVAL}, .reported = {SYMLINK_ERRORS});

/* The kernel sees an ordinary receive, so only the request that it is named for can tell. */
static bool is_pooled(const struct io_uring_sqe *sqe)
{
    return weft__operation_of((void *)(uintptr_t)sqe->user_data)->opcode == WEFT__OP_RECEIVE_POOLED;
}

static struct site *site_of(const struct io_uring_sqe *sqe)
{
    switch (sqe->opcode) {
    case IORING_OP_RECV:
        return is_pooled(sqe) ? &ring_recv_pooled_site : &ring_recv_site;
    case IORING_OP_SEND:
        return &ring_send_site;
    case IORING_OP_SENDMSG:
        return &ring_sendmsg_site;
    case IORING_OP_SEND_ZC:
        return &ring_send_zero_copy_site;
    case IORING_OP_READ:
    case IORING_OP_READV:
        return &ring_read_site;
    case IORING_OP_WRITE:
    case IORING_OP_WRITEV:
        return &ring_write_site;
    case IORING_OP_FSYNC:
        return &ring_fsync_site;
    case IORING_OP_FALLOCATE:
        return &ring_fallocate_site;
    case IORING_OP_RENAMEAT:
        return &ring_rename_site;
    case IORING_OP_UNLINKAT:
        return &ring_unlink_site;
    case IORING_OP_MKDIRAT:
        return &ring_mkdir_site;
    case IORING_OP_LINKAT:
        return &ring_link_site;
    case IORING_OP_SYMLINKAT:
        return &ring_symlink_site;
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
    } else if (sqe->opcode == IORING_OP_SENDMSG) {
        const struct msghdr *message = (void *)(uintptr_t)sqe->addr;

        redirect(sqe, IORING_OP_SEND, start_of(message->msg_iov, message->msg_iovlen));
    } else {
        sqe->len = (unsigned)half_of(sqe->len);
    }
}

void weft__inject_into_request(int ring_descriptor, struct io_uring_sqe *sqe)
{
    /* All requests come from one place, so the opcode stands for the caller. */
    int fault = strike_from(site_of(sqe), sqe->opcode);

    if (fault == SHORT || fault == EAGAIN)
        raise_edge(sqe->fd);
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
