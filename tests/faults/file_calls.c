/* System calls on descriptors, files, directories and pipes. */
#include "faults/wrap.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

FAILING(int, open64, (const char *path, int flags, mode_t mode), (path, flags, mode),
        .hidden = {EINTR},
        .reported = {BAD_PATH, NO_ROOM, EAGAIN, EBUSY, EEXIST, EFBIG, EINVAL, EISDIR, EMFILE,
                     ENFILE, ENODEV, ENXIO, EOPNOTSUPP, EOVERFLOW, EPERM, EROFS, ETXTBSY});

SITE(close, .hidden = {EINTR}, .reported = {EIO, NO_ROOM});

/* Linux releases the descriptor whatever it reports. */
WRAPPER(int, close, (int descriptor))
{
    CHECK(REAL(close)(descriptor) == 0 || descriptor < 0);
    return FAILS(&close_site) ? -1 : 0;
}

FAILING(int, fcntl64, (int file, int command, long argument), (file, command, argument),
        .reported = {EINVAL, EMFILE, EPERM},
        .left_out = "EACCES EAGAIN EBUSY EDEADLK EINTR ENOLCK ENOTDIR: only for locks, seals, "
                    "notices and pipe sizes, which the library does not use");

SITE(ioctl, .reported = {EINVAL, ENOTTY});

/* From a terminal's master, these errors would be the false answer that it is not one. */
WRAPPER(int, ioctl, (int file, unsigned long request, void *argument))
{
    int result = REAL(ioctl)(file, request, argument);

    return (request != TIOCGPTN || result < 0) && FAILS(&ioctl_site) ? -1 : result;
}

FAILING(off_t, lseek64, (int file, off_t offset, int whence), (file, offset, whence),
        .reported = {EINVAL, ENXIO, EOVERFLOW, ESPIPE});
FAILING(int, pipe2, (int *ends, int flags), (ends, flags),
        .reported = {EINVAL, EMFILE, ENFILE, ENOPKG});

FAILING(int, fsync, (int file), (file), .hidden = {EINTR},
        .reported = {EINVAL, EIO, EROFS, NO_ROOM});
FAILING(int, fdatasync, (int file), (file), .hidden = {EINTR},
        .reported = {EINVAL, EIO, EROFS, NO_ROOM});
FAILING(int, fallocate64, (int file, int mode, off_t offset, off_t size),
        (file, mode, offset, size), .hidden = {EINTR},
        .reported = {NO_ROOM, EFBIG, EINVAL, EIO, ENODEV, ENOSYS, EOPNOTSUPP, EPERM, ESPIPE,
                     ETXTBSY});

#define NO_PATH "EACCES ELOOP ENAMETOOLONG ENOENT ENOTDIR: only for the call that takes a path"

FAILING(int, ftruncate64, (int file, off_t size), (file, size), .hidden = {EINTR},
        .reported = {EFBIG, EINVAL, EIO, EISDIR, EPERM, EROFS, ETXTBSY}, .left_out = NO_PATH);
FAILING(int, fstat64, (int file, struct stat *status), (file, status),
        .reported = {EINVAL, ENOMEM, EOVERFLOW}, .left_out = NO_PATH);
FAILING(int, fstatfs64, (int file, struct statfs *status), (file, status),
        .hidden = {EINTR, EIO, ENOMEM, ENOSYS, EOVERFLOW}, .left_out = NO_PATH);

FAILING(int, fstatat64, (int from, const char *path, struct stat *status, int flags),
        (from, path, status, flags), .reported = {BAD_PATH, EINVAL, EOVERFLOW});
FAILING(int, mkdir, (const char *path, mode_t mode), (path, mode),
        .reported = {BAD_PATH, NO_ROOM, EEXIST, EINVAL, EMLINK, EPERM, EROFS});
FAILING(int, unlinkat, (int from, const char *path, int flags), (from, path, flags),
        .manual = "unlink rmdir",
        .reported = {BAD_PATH, EBUSY, EINVAL, EIO, EISDIR, ENOTEMPTY, EPERM, EROFS});
FAILING(int, renameat2, (int from, const char *old, int to, const char *path, unsigned flags),
        (from, old, to, path, flags),
        .reported = {BAD_PATH, NO_ROOM, EBUSY, EEXIST, EINVAL, EISDIR, EMLINK, ENOTEMPTY, EPERM,
                     EROFS, EXDEV});
