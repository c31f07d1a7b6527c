/* Preparing entries for files and paths. The kernel copies a path while it takes the entry. */
#include "io/drivers/uring/files.h"

#include "io/drivers/posix/files.h"
#include "io/drivers/posix/libc_gaps.h"
#include "io/drivers/posix/transfers.h"

static void prepare_transfer(struct weft__operation *operation, struct io_uring_sqe *sqe)
{
    bool is_read = operation->opcode == WEFT__OP_READ_AT;
    bool is_durable = operation->opcode == WEFT__OP_WRITE_DURABLY;
    uint64_t offset = operation->offset + operation->moved;
    struct weft__slice slice;

    weft__cursor_slice(&operation->parts, WEFT__LONGEST_TRANSFER, &slice);
    if (slice.count == 1)
        io_uring_prep_rw(is_read ? IORING_OP_READ : IORING_OP_WRITE, sqe,
                         weft__descriptor_of(operation), slice.parts->iov_base,
                         (unsigned)slice.size, offset);
    else
        io_uring_prep_rw(is_read ? IORING_OP_READV : IORING_OP_WRITEV, sqe,
                         weft__descriptor_of(operation), slice.parts, (unsigned)slice.count,
                         offset);
    sqe->rw_flags = is_durable ? RWF_DSYNC : 0;
    /* Without IOSQE_ASYNC, the kernel would copy all the cached bytes, or sync what it has written,
     * before io_uring_enter returns to the worker. */
    if (slice.size > WEFT__LONGEST_FILE_STEP ||
        (is_durable && !(weft__request_of(operation)->traits & WEFT__DIRECT)))
        sqe->flags |= IOSQE_ASYNC;
}

void weft__prepare_file_request(struct weft__operation *operation, struct io_uring_sqe *sqe)
{
    const char *name = operation->path.name, *new_name = operation->path.new_name;

    switch (operation->opcode) {
    case WEFT__OP_SYNC:
    case WEFT__OP_SYNC_DATA:
        io_uring_prep_fsync(sqe, weft__descriptor_of(operation),
                            operation->opcode == WEFT__OP_SYNC_DATA ? IORING_FSYNC_DATASYNC : 0);
        break;
    case WEFT__OP_ALLOCATE:
        io_uring_prep_fallocate(sqe, weft__descriptor_of(operation), operation->extent.mode,
                                (off_t)operation->extent.offset, (off_t)operation->extent.length);
        break;
    case WEFT__OP_RENAME:
        io_uring_prep_renameat(sqe, AT_FDCWD, name, AT_FDCWD, new_name, operation->path.flags);
        break;
    case WEFT__OP_LINK:
        io_uring_prep_linkat(sqe, AT_FDCWD, name, AT_FDCWD, new_name, 0);
        break;
    case WEFT__OP_SYMLINK:
        io_uring_prep_symlinkat(sqe, name, AT_FDCWD, new_name);
        break;
    case WEFT__OP_MAKE_DIRECTORY:
        io_uring_prep_mkdirat(sqe, AT_FDCWD, name, operation->path.mode);
        break;
    case WEFT__OP_UNLINK:
    case WEFT__OP_REMOVE_DIRECTORY:
        io_uring_prep_unlinkat(sqe, AT_FDCWD, name,
                               operation->opcode == WEFT__OP_REMOVE_DIRECTORY ? AT_REMOVEDIR : 0);
        break;
    default:
        prepare_transfer(operation, sqe);
    }
}
