/* The calls on files, paths and directories that move no data. A ring would hand nearly all of them
 * to a thread too, so only syncing, which databases do at a high rate, goes there. */
#include "io/operation.h"

#include <stdio.h>
#include <unistd.h>
#include <weft/file.h>

struct request {
    struct weft__operation operation;
    const char *path, *new_path;
    uint64_t length;
    int flags;
};

static struct request *request_of(struct weft__operation *operation)
{
    return WEFT__CONTAINER(operation, struct request, operation);
}

/* The body of an awaitable that is one request, given by designated initialisers. */
#define PERFORM(io, ...)                                                                     \
    WEFT_BEGIN;                                                                              \
    self->request = (struct request){__VA_ARGS__};                                           \
    WEFT_AWAIT(self->request.operation.result, weft__perform(io, &self->request.operation)); \
    WEFT_RETURN((__typeof__(self->weft__result))self->request.operation.result)

static ssize_t sync_now(struct weft__operation *operation)
{
    return weft__system_result(
        (request_of(operation)->flags ? fdatasync : fsync)(operation->descriptor));
}

static void prepare_sync(struct weft__operation *operation, struct io_uring_sqe *sqe)
{
    io_uring_prep_fsync(sqe, operation->descriptor, (unsigned)request_of(operation)->flags);
}

static const struct weft__operation_kind syncing = {
    .attempt = sync_now, .prepare = prepare_sync, .opcode = IORING_OP_FSYNC};

WEFT_ASYNC_DEFINE(int, weft_file_sync, ((weft_file, file)), (struct request request;))
{
    PERFORM(self->file.io, .operation.kind = &syncing);
}

WEFT_ASYNC_DEFINE(int, weft_file_sync_data, ((weft_file, file)), (struct request request;))
{
    PERFORM(self->file.io, .operation.kind = &syncing, .flags = IORING_FSYNC_DATASYNC);
}

static ssize_t stat_file(struct weft__operation *operation)
{
    return weft__system_result(fstat(operation->descriptor, operation->data));
}

WEFT_ASYNC_DEFINE(int, weft_file_stat, ((weft_file, file), (struct stat *, status)),
                  (struct request request;))
{
    static const struct weft__operation_kind kind = {.attempt = stat_file};

    PERFORM(self->file.io, .operation = {.kind = &kind, .data = self->status});
}

static ssize_t truncate_file(struct weft__operation *operation)
{
    return weft__system_result(
        ftruncate(operation->descriptor, (off_t)request_of(operation)->length));
}

WEFT_ASYNC_DEFINE(int, weft_file_truncate, ((weft_file, file), (uint64_t, size)),
                  (struct request request;))
{
    static const struct weft__operation_kind kind = {.attempt = truncate_file};

    PERFORM(self->file.io, .operation.kind = &kind, .length = self->size);
}

static ssize_t allocate(struct weft__operation *operation)
{
    const struct request *request = request_of(operation);

    return weft__system_result(fallocate(operation->descriptor, request->flags,
                                         (off_t)operation->offset, (off_t)request->length));
}

WEFT_ASYNC_DEFINE(int, weft_file_allocate,
                  ((weft_file, file), (int, mode), (uint64_t, offset), (uint64_t, size)),
                  (struct request request;))
{
    static const struct weft__operation_kind kind = {.attempt = allocate};

    PERFORM(self->file.io, .operation = {.kind = &kind, .offset = self->offset},
            .length = self->size, .flags = self->mode);
}

static ssize_t stat_path(struct weft__operation *operation)
{
    const struct request *request = request_of(operation);

    return request->path ? weft__system_result(
                               fstatat(AT_FDCWD, request->path, operation->data, request->flags))
                         : -EINVAL;
}

WEFT_ASYNC_DEFINE(int, weft_path_stat,
                  ((const char *, path), (struct stat *, status), (int, flags)),
                  (struct request request;))
{
    static const struct weft__operation_kind kind = {.attempt = stat_path, .has_no_handle = true};

    PERFORM((weft_io){0}, .operation = {.kind = &kind, .data = self->status}, .path = self->path,
            .flags = self->flags);
}

static ssize_t rename_path(struct weft__operation *operation)
{
    const struct request *request = request_of(operation);

    if (!request->path || !request->new_path)
        return -EINVAL;
    return weft__system_result(
        renameat2(AT_FDCWD, request->path, AT_FDCWD, request->new_path, (unsigned)request->flags));
}

WEFT_ASYNC_DEFINE(int, weft_path_rename,
                  ((const char *, from), (const char *, to), (unsigned, flags)),
                  (struct request request;))
{
    static const struct weft__operation_kind kind = {.attempt = rename_path, .has_no_handle = true};

    PERFORM((weft_io){0}, .operation.kind = &kind, .path = self->from, .new_path = self->to,
            .flags = (int)self->flags);
}

static ssize_t remove_path(struct weft__operation *operation)
{
    const struct request *request = request_of(operation);

    return request->path ? weft__system_result(unlinkat(AT_FDCWD, request->path, request->flags))
                         : -EINVAL;
}

static const struct weft__operation_kind removing = {.attempt = remove_path, .has_no_handle = true};

WEFT_ASYNC_DEFINE(int, weft_path_unlink, ((const char *, path)), (struct request request;))
{
    PERFORM((weft_io){0}, .operation.kind = &removing, .path = self->path);
}

WEFT_ASYNC_DEFINE(int, weft_directory_remove, ((const char *, path)), (struct request request;))
{
    PERFORM((weft_io){0}, .operation.kind = &removing, .path = self->path, .flags = AT_REMOVEDIR);
}

static ssize_t make_directory(struct weft__operation *operation)
{
    const struct request *request = request_of(operation);

    return request->path ? weft__system_result(mkdir(request->path, (mode_t)request->flags))
                         : -EINVAL;
}

WEFT_ASYNC_DEFINE(int, weft_directory_create, ((const char *, path), (mode_t, mode)),
                  (struct request request;))
{
    static const struct weft__operation_kind kind = {.attempt = make_directory,
                                                     .has_no_handle = true};

    PERFORM((weft_io){0}, .operation.kind = &kind, .path = self->path, .flags = (int)self->mode);
}
