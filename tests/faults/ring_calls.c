/* Calls that make a ring and enter it. completions.c spoils the requests themselves. */
#include "faults/wrap.h"

#include <liburing.h>

FAILING_WITH(-errno, int, io_uring_queue_init_params,
             (unsigned entries, struct io_uring *ring, struct io_uring_params *parameters),
             (entries, ring, parameters), .manual = "io_uring_setup",
             .reported = {NO_DESCRIPTOR, EINVAL, ENOSYS, EPERM}, .reported_as = {ENOTSUP},
             .lasting = ENOMEM);

#define ENTRY_REFUSALS EACCES, EBADFD, EBADR, EINVAL, ENOSYS, ENXIO, EOPNOTSUPP, EPERM
#define ENTRY_SETBACKS EAGAIN, EBUSY, EINTR, ENOMEM

SITE(io_uring_submit, .manual = "io_uring_enter", .hidden = {SHORT, ENTRY_SETBACKS, ENTRY_REFUSALS},
     .lasting = EAGAIN);

/* Publishes the entries up to `end`, as liburing does before it enters the kernel. The library will
 * take them back by name, so one that completions.c has replaced gets its name again. */
static void leave_unread(struct io_uring_sq *queue, unsigned end)
{
    for (unsigned at = queue->sqe_head; at != end; at++) {
        struct io_uring_sqe *sqe = &queue->sqes[at & queue->ring_mask];

        if (sqe->opcode == IORING_OP_MSG_RING)
            sqe->user_data = sqe->off;
    }
    *queue->ktail = queue->sqe_head = queue->sqe_tail = end;
}

/* A short result means that the kernel reads only the first half of the entries. */
WRAPPER(int, io_uring_submit, (struct io_uring * ring))
{
    int fault = STRIKE(&io_uring_submit_site), result = -fault;
    unsigned end = ring->sq.sqe_tail;

    if (!fault)
        return REAL(io_uring_submit)(ring);
    if (fault == SHORT) {
        ring->sq.sqe_tail = ring->sq.sqe_head + (end - ring->sq.sqe_head) / 2;
        result = REAL(io_uring_submit)(ring);
    }
    leave_unread(&ring->sq, end);
    return result;
}

SITE(io_uring_get_events, .manual = "io_uring_enter", .hidden = {ENTRY_SETBACKS, ENTRY_REFUSALS});
SITE(io_uring_probing_enter, .manual = "io_uring_enter", .reported = {ENTRY_REFUSALS},
     .left_out = "EAGAIN EBUSY EINTR: it neither submits nor waits");

/* The library calls it to fetch completions that have overflowed, and to probe a new ring. */
WRAPPER(int, io_uring_get_events, (struct io_uring * ring))
{
    bool has_overflowed = io_uring_cq_has_overflow(ring);
    int fault = STRIKE(has_overflowed ? &io_uring_get_events_site : &io_uring_probing_enter_site);

    return fault ? -fault : REAL(io_uring_get_events)(ring);
}
