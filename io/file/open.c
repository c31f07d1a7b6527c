/* Making handles for files. Opening takes several system calls, so it is one blocking job. */
#include "io/file/file.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <weft/blocking.h>

int weft__file_traits(int descriptor)
{
    int flags = fcntl(descriptor, F_GETFL);
    struct stat status;
    struct statfs system;

    if (flags < 0 || fstat(descriptor, &status) < 0)
        return -errno;
    if (S_ISCHR(status.st_mode))
        return isatty(descriptor) ? -ESPIPE : WEFT__NOT_SOCKET;
    if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode) && !S_ISDIR(status.st_mode) &&
        !(flags & O_PATH))
        return -ESPIPE;
    if (flags & O_DIRECT)
        return WEFT__NOT_SOCKET | WEFT__DIRECT;
    if (S_ISREG(status.st_mode) && fstatfs(descriptor, &system) == 0 &&
        system.f_type == TMPFS_MAGIC)
        return WEFT__NOT_SOCKET | WEFT__IN_MEMORY;
    return WEFT__NOT_SOCKET | WEFT__CACHED;
}

int weft_file_adopt(weft_file *file, int descriptor)
{
    int traits = weft__file_traits(descriptor);

    file->io = (weft_io){0};
    if (traits < 0)
        return traits;
    if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) < 0)
        return -errno;
    return weft__handle_adopt(&file->io, descriptor, (unsigned)traits);
}

/* O_NONBLOCK keeps a FIFO from holding the thread for ever. It also refuses to wait for a lease. */
static int open_patiently(const char *path, int flags, mode_t mode)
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

WEFT_BLOCKING(int, open_file, ((const char *, path), (int, flags), (mode_t, mode), (int *, traits)))
{
    int descriptor;

    do
        descriptor = open_patiently(path, flags | O_CLOEXEC | O_NOCTTY, mode);
    while (descriptor == -EINTR);
    if (descriptor < 0 || (*traits = weft__file_traits(descriptor)) >= 0)
        return descriptor;
    close(descriptor);
    return *traits;
}

WEFT_ASYNC_DEFINE(int, weft__file_open,
                  ((weft_file *, file), (const char *, path), (int, flags), (mode_t, mode)),
                  (int descriptor, traits;))
{
    WEFT_BEGIN;
    self->file->io = (weft_io){0};
    self->traits = 0;
    if (!self->path)
        WEFT_RETURN(-EINVAL);
    WEFT_TRY(weft_offload(open_file(self->path, self->flags, self->mode, &self->traits),
                          &self->descriptor));
    WEFT_RETURN(weft__handle_open(&self->file->io, self->descriptor, (unsigned)self->traits));
}
