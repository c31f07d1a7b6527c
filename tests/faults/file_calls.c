/* System calls on descriptors, open files, terminals and pipes. */
#include "faults/path_calls.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <termios.h>

FAILING(int, open64, (const char *path, int flags, mode_t mode), (path, flags, mode),
        .hidden = {EINTR},
        .reported = {BAD_PATH, NO_ROOM, EAGAIN, EBUSY, EEXIST, EFBIG, EINVAL, EISDIR, EMFILE,
                     ENFILE, ENODEV, ENXIO, EOPNOTSUPP, EOVERFLOW, EPERM, EROFS, ETXTBSY});

SITE(close, .hidden = {EINTR}, .reported = {EIO, NO_ROOM});

/* Linux releases the descriptor whatever it reports. A child without close_range closes blindly. */
WRAPPER(int, close, (int descriptor))
{
    CHECK(REAL(close)(descriptor) == 0 || descriptor < 0 || close_range_fault);
    return FAILS(&close_site) ? -1 : 0;
}

FAILING(int, fcntl64, (int file, int command, long argument), (file, command, argument),
        .reported = {EINVAL, EMFILE, EPERM},
        .left_out = "EACCES EAGAIN EBUSY EDEADLK EINTR ENOLCK ENOTDIR: only for locks, seals, "
                    "notices and pipe sizes, which the library does not use");

SITE(ioctl, .reported = {EINVAL, ENOTTY});

/* From a terminal's master, or a socket at its urgent mark, these errors would be the false answer
 * that it is no such thing. */
WRAPPER(int, ioctl, (int file, unsigned long request, void *argument))
{
    /* This one makes a descriptor, which a failure afterwards would leak. */
    if (request == TIOCGPTPEER)
        return FAILS(&ioctl_site) ? -1 : REAL(ioctl)(file, request, argument);

    int result = REAL(ioctl)(file, request, argument);
    bool says_yes =
        result == 0 && (request == TIOCGPTN || (request == SIOCATMARK && *(int *)argument));

    return !says_yes && FAILS(&ioctl_site) ? -1 : result;
}

FAILING(int, tcgetattr, (int terminal, struct termios *settings), (terminal, settings),
        .reported = {EIO, ENOTTY});
FAILING(int, tcsetattr, (int terminal, int when, const struct termios *settings),
        (terminal, when, settings), .hidden = {EINTR}, .reported = {EINVAL, EIO, ENOTTY});

FAILING(off_t, lseek64, (int file, off_t offset, int whence), (file, offset, whence),
        .reported = {EINVAL, ENXIO, EOVERFLOW, ESPIPE});
FAILING(int, pipe2, (int *ends, int flags), (ends, flags),
        .reported = {EINVAL, EMFILE, ENFILE, ENOPKG});

FAILING(int, fsync, (int file), (file), .hidden = {EINTR},
        .reported = {EINVAL, EIO, EROFS, NO_ROOM});
FAILING(int, fdatasync, (int file), (file), .hidden = {EINTR},
        .reported = {EINVAL, EIO, EROFS, NO_ROOM});
FAILING(int, fallocate64, (int file, int mode, off_t offset, off_t size),
        (file, mode, offset, size), .hidden = {EINTR}, .reported = {ALLOCATE_ERRORS});

#define NO_PATH "EACCES ELOOP ENAMETOOLONG ENOENT ENOTDIR: only for the call that takes a path"

FAILING(int, ftruncate64, (int file, off_t size), (file, size), .hidden = {EINTR},
        .reported = {EFBIG, EINVAL, EIO, EISDIR, EPERM, EROFS, ETXTBSY}, .left_out = NO_PATH);
FAILING(int, fstat64, (int file, struct stat *status), (file, status),
        .reported = {EINVAL, ENOMEM, EOVERFLOW}, .left_out = NO_PATH);
FAILING(int, fstatfs64, (int file, struct statfs *status), (file, status),
        .hidden = {EINTR, EIO, ENOMEM, ENOSYS, EOVERFLOW}, .left_out = NO_PATH);

FAILING(int, fchmod, (int file, mode_t mode), (file, mode), .hidden = {EINTR},
        .reported = {EINVAL, EIO, ENOMEM, ENOTSUP, EPERM, EROFS}, .left_out = NO_PATH);
FAILING(int, fchown, (int file, uid_t user, gid_t group), (file, user, group), .hidden = {EINTR},
        .reported = {EDQUOT, EINVAL, EIO, ENOMEM, EPERM, EROFS}, .left_out = NO_PATH);
FAILING(int, futimens, (int file, const struct timespec *times), (file, times), .hidden = {EINTR},
        .reported = {EINVAL, EPERM, EROFS, ESRCH}, .left_out = NO_PATH);
FAILING(ssize_t, copy_file_range,
        (int from, off_t *start, int to, off_t *place, size_t size, unsigned flags),
        (from, start, to, place, size, flags), .hidden = {EINTR, ENOSYS, EOPNOTSUPP, EXDEV},
        .reported = {NO_ROOM, EFBIG, EINVAL, EIO, EISDIR, ENOMEM, EOVERFLOW, EPERM, ETXTBSY});

FAILING(int, inotify_init1, (int flags), (flags), .reported = {NO_DESCRIPTOR, EINVAL});
FAILING(int, inotify_rm_watch, (int watcher, int watch), (watcher, watch), .reported = {EINVAL});
