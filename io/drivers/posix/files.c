/* The system calls that open files and move their data. */
#include "io/drivers/posix/files.h"

#include "io/drivers/posix/descriptor.h"
#include "io/drivers/posix/libc_gaps.h"
#include "io/drivers/posix/readiness.h"
#include "io/drivers/posix/transfers.h"

#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    ANY_FILE = WEFT__NOT_SOCKET | WEFT__BLOCKING,
    BOUNCE_SIZE = 64 * 1024,
};

int weft__file_traits(int descriptor)
{
    int flags = fcntl(descriptor, F_GETFL);
    struct stat status;
    struct statfs system;

    if (flags < 0 || fstat(descriptor, &status) < 0)
        return -errno;
    if (S_ISCHR(status.st_mode))
        return isatty(descriptor) ? -ESPIPE : ANY_FILE | WEFT__POLLABLE;
    if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode) && !S_ISDIR(status.st_mode) &&
        !(flags & O_PATH))
        return -ESPIPE;
    if (flags & O_DIRECT)
        return ANY_FILE | WEFT__DIRECT;
    if (S_ISREG(status.st_mode) && fstatfs(descriptor, &system) == 0 &&
        system.f_type == TMPFS_MAGIC)
        return ANY_FILE | WEFT__IN_MEMORY;
    return ANY_FILE | WEFT__CACHED;
}

int weft__adopt_file(weft_io *io, int descriptor)
{
    int traits = weft__file_traits(descriptor);

    if (traits < 0)
        return traits;
    if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) < 0)
        return -errno;
    return weft__adopt_descriptor(io, descriptor, (unsigned)traits);
}

/* Without O_NONBLOCK, opening a FIFO could block the thread for ever. With it, the kernel also
 * refuses to wait for another process's lease, so in that case this opens the file again
 * without. */
static int open_without_hanging(const char *path, int flags, mode_t mode)
{
    int descriptor = open(path, flags | O_NONBLOCK, mode);

    if (descriptor < 0 && errno == EWOULDBLOCK && !(flags & O_NONBLOCK))
        return weft__system_status(open(path, flags, mode));
    if (descriptor < 0 || flags & O_PATH || fcntl(descriptor, F_SETFL, flags & ~O_NONBLOCK) == 0)
        return weft__system_status(descriptor);

    int error = -errno;
    close(descriptor);
    return error;
}

/* Closes the descriptor after a failure. */
static int open_handle(weft_io *io, int descriptor, unsigned further_traits)
{
    int traits = weft__file_traits(descriptor);

    if (traits >= 0)
        return weft__open_descriptor(io, descriptor, (unsigned)traits | further_traits);
    close(descriptor);
    return traits;
}

ssize_t weft__attempt_open(struct weft__operation *operation)
{
    const char *name = operation->path.name;
    int flags = operation->path.flags;
    int descriptor = open_without_hanging(name, flags | O_CLOEXEC | O_NOCTTY, operation->path.mode);

    if (descriptor < 0)
        return descriptor;

    int status = open_handle(operation->opened, descriptor, flags & O_TRUNC ? WEFT__TRUNCATED : 0);
    /* After a failure this removes the file, but only if the flags prove that this call made it. */
    if (status < 0 && (flags & (O_CREAT | O_EXCL | O_PATH)) == (O_CREAT | O_EXCL))
        (void)TEMP_FAILURE_RETRY(unlinkat(AT_FDCWD, name, 0));
    return status;
}

ssize_t weft__attempt_temporary(struct weft__operation *operation)
{
    char *name = (char *)operation->path.name;
    int status;

    if (operation->opcode == WEFT__OP_MAKE_TEMPORARY_DIRECTORY)
        status = mkdtemp(name) ? 0 : -errno;
    else if ((status = weft__system_status(mkostemp(name, O_CLOEXEC))) >= 0 &&
             (status = open_handle(operation->opened, status, 0)) < 0)
        (void)TEMP_FAILURE_RETRY(unlinkat(AT_FDCWD, name, 0));
    if (status < 0)
        memcpy(operation->path.blanks, WEFT__BLANKS, sizeof WEFT__BLANKS);
    return status;
}

static ssize_t transfer_at(struct weft__operation *operation, int flags)
{
    struct weft__slice slice;

    weft__cursor_slice(&operation->parts, WEFT__LONGEST_TRANSFER, &slice);
    return weft__system_result((operation->opcode == WEFT__OP_READ_AT ? preadv2 : pwritev2)(
        weft__descriptor_of(operation), slice.parts, (int)slice.count,
        (off_t)(operation->offset + operation->moved), flags));
}

ssize_t weft__attempt_read_at(struct weft__operation *operation)
{
    return weft__check_blocking(operation, WEFT__INPUT) ?: transfer_at(operation, 0);
}

ssize_t weft__attempt_write_at(struct weft__operation *operation)
{
    return weft__check_blocking(operation, WEFT__OUTPUT)
               ?: transfer_at(operation,
                              operation->opcode == WEFT__OP_WRITE_DURABLY ? RWF_DSYNC : 0);
}

static ssize_t read_in_order(struct weft__operation *operation, int flags)
{
    struct iovec part = {operation->data, weft__attempt_size(operation)};

    return weft__system_result(
        preadv2(weft__descriptor_of(operation), &part, 1, WEFT__OWN_POSITION, flags));
}

/* Reads the aligned blocks around the file's position, and copies out the bytes that follow it. */
static ssize_t read_through_bounce_buffer(struct weft__operation *operation, char *blocks)
{
    int descriptor = weft__descriptor_of(operation);
    off_t position = lseek(descriptor, 0, SEEK_CUR);

    if (position < 0)
        return -errno;

    ssize_t skipped = (ssize_t)(position % WEFT__DIRECT_ALIGNMENT);
    ssize_t length = weft__system_result(
        preadv2(descriptor, &(struct iovec){blocks, BOUNCE_SIZE}, 1, position - skipped, 0));
    if (length <= skipped)
        return length < 0 ? length : 0;
    length -= skipped;
    if ((size_t)length > operation->size)
        length = (ssize_t)operation->size;
    memcpy(operation->data, blocks + skipped, (size_t)length);
    return lseek(descriptor, position + length, SEEK_SET) < 0 ? -errno : length;
}

ssize_t weft__read_file(struct weft__operation *operation)
{
    ssize_t result = read_in_order(operation, 0);

    /* A stream reads into memory of its own, which the program cannot align for direct I/O. */
    if (result != -EINVAL || !(weft__request_of(operation)->traits & WEFT__DIRECT))
        return result;

    char *blocks = aligned_alloc(WEFT__DIRECT_ALIGNMENT, BOUNCE_SIZE);
    result = blocks ? read_through_bounce_buffer(operation, blocks) : -ENOMEM;
    free(blocks);
    return result;
}

bool weft__may_read_from_memory(struct weft__operation *operation)
{
    return (operation->opcode == WEFT__OP_READ || operation->opcode == WEFT__OP_READ_AT) &&
           weft__request_of(operation)->traits & (WEFT__CACHED | WEFT__IN_MEMORY) &&
           operation->size - operation->moved <= WEFT__LONGEST_FILE_STEP;
}

ssize_t weft__read_from_memory(struct weft__operation *operation)
{
    bool is_cached = weft__request_of(operation)->traits & WEFT__CACHED;
    ssize_t result = (operation->opcode == WEFT__OP_READ ? read_in_order : transfer_at)(
        operation, is_cached ? RWF_NOWAIT : 0);

    /* Linux 5.9 and 5.10 may give 0 to RWF_NOWAIT before the end of the file. */
    return is_cached && result <= 0 ? -EAGAIN : result;
}

/* If the write is short, the copy's next step reads the remaining bytes again. */
static ssize_t copy_through_memory(struct weft__operation *operation)
{
    struct iovec part = {aligned_alloc(WEFT__DIRECT_ALIGNMENT, WEFT__LONGEST_FILE_STEP),
                         operation->size < WEFT__LONGEST_FILE_STEP ? operation->size
                                                                   : WEFT__LONGEST_FILE_STEP};

    if (!part.iov_base)
        return -ENOMEM;

    ssize_t result = weft__system_result(preadv2(weft__descriptor_in(operation->copy.other), &part,
                                                 1, (off_t)operation->copy.offset, 0));
    if (result > 0) {
        part.iov_len = (size_t)result;
        result = weft__system_result(pwritev2(weft__descriptor_of(operation), &part, 1,
                                              (off_t)operation->copy.own_offset, 0))
                     ?: -ENOSPC;
    }
    free(part.iov_base);
    return result;
}

/* copy_file_range works only within some file systems, and may treat a file in /proc as empty. In
 * those cases this copies through memory. */
ssize_t weft__attempt_copy_file(struct weft__operation *operation)
{
    off_t from = (off_t)operation->copy.offset, to = (off_t)operation->copy.own_offset;
    ssize_t result = weft__system_result(copy_file_range(weft__descriptor_in(operation->copy.other),
                                                         &from, weft__descriptor_of(operation), &to,
                                                         operation->size, 0));

    return result == 0 || result == -EXDEV || result == -EOPNOTSUPP || result == -ENOSYS
               ? copy_through_memory(operation)
               : result;
}
