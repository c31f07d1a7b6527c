/* Reading and writing files at an offset. */
#include "io/core/perform.h"

/* Fills in the operation. Returns 0, or -EINVAL if the transfer would pass the largest offset. */
static int plan(struct weft__operation *operation, enum weft__opcode opcode,
                const struct iovec *parts, size_t count, uint64_t offset)
{
    ssize_t size = weft__cursor_init(&operation->parts, parts, count);

    if (size < 0 || offset > (uint64_t)(INT64_MAX - size))
        return -EINVAL;
    weft__operation_init(operation, opcode, NULL, (size_t)size);
    operation->offset = offset;
    return 0;
}

/* The rest of the body of each call. */
#define RETURN_TRANSFERRED(opcode, parts, count)                                      \
    WEFT_RETURN_IF_ERROR(plan(&self->operation, opcode, parts, count, self->offset)); \
    WEFT__PERFORM(&self->operation, self->file.io);                                   \
    if (self->progress)                                                               \
        *self->progress = self->operation.moved;                                      \
    WEFT_RETURN(self->operation.result)

WEFT_ASYNC_DEFINE(ssize_t, weft__file_read,
                  ((weft_file, file), (void *, data), (size_t, size), (uint64_t, offset),
                   (size_t *, progress)),
                  (struct iovec part; struct weft__operation operation;))
{
    WEFT_BEGIN;
    self->part = (struct iovec){self->data, self->size};
    RETURN_TRANSFERRED(WEFT__OP_READ_AT, &self->part, 1);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__file_write,
                  ((weft_file, file), (const void *, data), (size_t, size), (uint64_t, offset),
                   (size_t *, progress)),
                  (struct iovec part; struct weft__operation operation;))
{
    WEFT_BEGIN;
    self->part = (struct iovec){(void *)self->data, self->size};
    RETURN_TRANSFERRED(WEFT__OP_WRITE_AT, &self->part, 1);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__file_vectored,
                  ((weft_file, file), (bool, is_write), (const struct iovec *, parts),
                   (size_t, count), (uint64_t, offset), (size_t *, progress)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    RETURN_TRANSFERRED(self->is_write ? WEFT__OP_WRITE_AT : WEFT__OP_READ_AT, self->parts,
                       self->count);
}

WEFT_ASYNC_DEFINE(ssize_t, weft__file_write_durably,
                  ((weft_file, file), (const void *, data), (size_t, size), (uint64_t, offset),
                   (size_t *, progress)),
                  (struct iovec part; struct weft__operation operation;))
{
    WEFT_BEGIN;
    self->part = (struct iovec){(void *)self->data, self->size};
    RETURN_TRANSFERRED(WEFT__OP_WRITE_DURABLY, &self->part, 1);
}
