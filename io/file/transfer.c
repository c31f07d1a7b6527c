/* Reading and writing files. An operation's `size` counts what has moved. */
#include "io/file/file.h"

#include <limits.h>

#define OWN_POSITION UINT64_MAX

enum {
    LONGEST_READ_IN_TASK = 256 * 1024, /* some tens of microseconds */
    SMALLEST_SECTOR = 512,
};

struct transfer {
    struct weft__operation operation;
    const struct iovec *later, *end; /* the caller's parts after `first` */
    struct iovec first;              /* what is left of the part under way */
    size_t total;
    bool is_first_whole; /* so it can go in one call with the later ones */
};

static struct transfer *transfer_of(struct weft__operation *operation)
{
    return WEFT__CONTAINER(operation, struct transfer, operation);
}

static void advance(struct transfer *transfer, size_t moved)
{
    while (moved >= transfer->first.iov_len && transfer->later != transfer->end) {
        moved -= transfer->first.iov_len;
        transfer->first = *transfer->later++;
        transfer->is_first_whole = true;
    }
    if (moved > 0) {
        transfer->first.iov_base = (char *)transfer->first.iov_base + moved;
        transfer->first.iov_len -= moved;
        transfer->is_first_whole = false;
    }
}

struct parts {
    const struct iovec *list;
    int count;
};

static struct parts next_parts(struct weft__operation *operation)
{
    const struct transfer *transfer = transfer_of(operation);

    if (!transfer->is_first_whole)
        return (struct parts){&transfer->first, 1};

    ptrdiff_t count = transfer->end - transfer->later + 1;
    return (struct parts){transfer->later - 1, count < IOV_MAX ? (int)count : IOV_MAX};
}

static ssize_t read_with(struct weft__operation *operation, int flags)
{
    struct parts parts = next_parts(operation);

    return weft__system_result(
        preadv2(operation->descriptor, parts.list, parts.count, (off_t)operation->offset, flags));
}

static ssize_t read_now(struct weft__operation *operation)
{
    return read_with(operation, 0);
}

static bool read_from_cache(struct weft__operation *operation)
{
    unsigned traits = operation->handle->traits;

    if (!(traits & (WEFT__CACHED | WEFT__IN_MEMORY)) ||
        transfer_of(operation)->total - operation->size > LONGEST_READ_IN_TASK)
        return false;
    /* A ring reads the cache for a whole batch in one system call, which measures faster. */
    if (traits & WEFT__CACHED && operation->kind->prepare &&
        weft__backend_can(weft__own_backend(), IORING_OP_READV, 0))
        return false;
    weft__count_system_call(weft__own_driver());
    operation->result = read_with(operation, traits & WEFT__CACHED ? RWF_NOWAIT : 0);
    /* Linux 5.9 and 5.10 may give 0 to RWF_NOWAIT before the end of the file. */
    return operation->result > 0 || traits & WEFT__IN_MEMORY;
}

static ssize_t write_now(struct weft__operation *operation)
{
    struct parts parts = next_parts(operation);

    return weft__system_result(
        pwritev2(operation->descriptor, parts.list, parts.count, (off_t)operation->offset, 0));
}

static void prepare(struct weft__operation *operation, struct io_uring_sqe *sqe)
{
    struct parts parts = next_parts(operation);

    io_uring_prep_rw(operation->kind->opcode, sqe, operation->descriptor, parts.list,
                     (unsigned)parts.count, operation->offset);
}

static bool count_progress(struct weft__operation *operation)
{
    struct transfer *transfer = transfer_of(operation);

    if (operation->result < 0)
        return false;

    size_t moved = (size_t)operation->result;
    operation->size += moved;
    operation->result = (ssize_t)operation->size;
    if (moved == 0 || operation->size == transfer->total || operation->offset == OWN_POSITION)
        return false;
    operation->offset += moved;
    advance(transfer, moved);
    return true;
}

static bool count_read(struct weft__operation *operation)
{
    /* Only the end of the file leaves a direct read unaligned, and another might be refused. */
    return count_progress(operation) &&
           !(operation->handle->traits & WEFT__DIRECT && operation->size % SMALLEST_SECTOR);
}

static bool count_written(struct weft__operation *operation)
{
    if (operation->result == 0 && transfer_of(operation)->total > 0)
        operation->result = -ENOSPC;
    return count_progress(operation);
}

static const struct weft__operation_kind reading = {.attempt = read_now,
                                                    .prepare = prepare,
                                                    .shortcut = read_from_cache,
                                                    .proceed = count_read,
                                                    .opcode = IORING_OP_READV};
static const struct weft__operation_kind writing = {
    .attempt = write_now, .prepare = prepare, .proceed = count_written, .opcode = IORING_OP_WRITEV};

/* A ring does not lock a file's position, so transfers that share it would overlap there. */
static const struct weft__operation_kind reading_on = {
    .attempt = read_now, .shortcut = read_from_cache, .proceed = count_read};
static const struct weft__operation_kind writing_on = {.attempt = write_now,
                                                       .proceed = count_written};

static struct transfer plan(bool is_write, const void *data, size_t size, uint64_t offset)
{
    return (struct transfer){
        .operation = {.kind = is_write ? &writing : &reading, .offset = offset},
        .first = {(void *)data, size},
        .total = size};
}

WEFT_ASYNC(ssize_t, move_all,
           ((weft_file, file), (struct transfer *, transfer), (size_t *, progress)), ())
{
    struct weft__operation *operation = &self->transfer->operation;

    WEFT_BEGIN;
    if (self->transfer->total > SSIZE_MAX || operation->offset > INT64_MAX - self->transfer->total)
        WEFT_RETURN(-EINVAL);
    WEFT_AWAIT(operation->result, weft__perform(self->file.io, operation));
    if (self->progress)
        *self->progress = operation->size;
    WEFT_RETURN(operation->result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__file_read,
                  ((weft_file, file), (void *, data), (size_t, size), (uint64_t, offset),
                   (size_t *, progress)),
                  (struct transfer transfer; ssize_t result;))
{
    WEFT_BEGIN;
    self->transfer = plan(false, self->data, self->size, self->offset);
    WEFT_AWAIT(self->result, move_all(self->file, &self->transfer, self->progress));
    WEFT_RETURN(self->result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__file_write,
                  ((weft_file, file), (const void *, data), (size_t, size), (uint64_t, offset),
                   (size_t *, progress)),
                  (struct transfer transfer; ssize_t result;))
{
    WEFT_BEGIN;
    self->transfer = plan(true, self->data, self->size, self->offset);
    WEFT_AWAIT(self->result, move_all(self->file, &self->transfer, self->progress));
    WEFT_RETURN(self->result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__file_vectored,
                  ((weft_file, file), (bool, is_write), (const struct iovec *, parts),
                   (size_t, count), (uint64_t, offset), (size_t *, progress)),
                  (struct transfer transfer; ssize_t result;))
{
    struct transfer *transfer = &self->transfer;

    WEFT_BEGIN;
    *transfer = plan(self->is_write, NULL, 0, self->offset);
    transfer->later = transfer->end = self->parts;
    for (size_t i = 0; i < self->count; i++) {
        if (__builtin_add_overflow(transfer->total, transfer->end++->iov_len, &transfer->total))
            WEFT_RETURN(-EINVAL);
    }
    advance(transfer, 0);
    WEFT_AWAIT(self->result, move_all(self->file, transfer, self->progress));
    WEFT_RETURN(self->result);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__file_move_some,
                  ((weft_io, io), (bool, is_write), (void *, data), (size_t, size)),
                  (struct transfer transfer; ssize_t result;))
{
    WEFT_BEGIN;
    self->transfer =
        plan(self->is_write, self->data, weft__transfer_size(self->size), OWN_POSITION);
    self->transfer.operation.kind = self->is_write ? &writing_on : &reading_on;
    WEFT_AWAIT(self->result, weft__perform(self->io, &self->transfer.operation));
    WEFT_RETURN(self->result);
}
