/* System calls on files, directories and pipes. */
#include "faults/wrap.h"

#include <sys/stat.h>

#define NO_ROOM ENOSPC, EDQUOT
#define BAD_PATH EACCES, ENOENT, ENOMEM

FAILING(int, fsync, (int file), (file), .hidden = {EINTR}, .reported = {EIO, NO_ROOM});
FAILING(int, fallocate64, (int file, int mode, off_t offset, off_t size),
        (file, mode, offset, size), .hidden = {EINTR}, .reported = {EIO, NO_ROOM, EOPNOTSUPP});
FAILING(int, ftruncate64, (int file, off_t size), (file, size), .hidden = {EINTR},
        .reported = {EIO, EFBIG, EPERM});
FAILING(int, fstat64, (int file, struct stat *status), (file, status), .reported = {ENOMEM});
FAILING(int, fstatat64, (int from, const char *path, struct stat *status, int flags),
        (from, path, status, flags), .reported = {BAD_PATH});
FAILING(int, mkdir, (const char *path, mode_t mode), (path, mode),
        .reported = {BAD_PATH, NO_ROOM, EEXIST, EROFS});
FAILING(int, unlinkat, (int from, const char *path, int flags), (from, path, flags),
        .reported = {BAD_PATH, EBUSY, EIO, EROFS});
FAILING(int, renameat2, (int from, const char *old, int to, const char *path, unsigned flags),
        (from, old, to, path, flags), .reported = {BAD_PATH, NO_ROOM, EBUSY, EXDEV});
FAILING(int, pipe2, (int *ends, int flags), (ends, flags), .reported = {EMFILE, ENFILE});
