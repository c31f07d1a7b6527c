/* System calls that take a path. */
#include "faults/path_calls.h"

#include "faults/scenarios/scenario.h"

#include <sys/stat.h>
#include <sys/vfs.h>

FAILING(int, fstatat64, (int from, const char *path, struct stat *status, int flags),
        (from, path, status, flags), .reported = {BAD_PATH, EINVAL, EOVERFLOW});
FAILING(int, statfs64, (const char *path, struct statfs *status), (path, status), .hidden = {EINTR},
        .reported = {BAD_PATH, EIO, ENOSYS, EOVERFLOW});
FAILING(int, access, (const char *path, int mode), (path, mode),
        .reported = {BAD_PATH, EINVAL, EIO, EPERM, EROFS, ETXTBSY});
FAILING(ssize_t, readlink, (const char *path, char *text, size_t size), (path, text, size),
        .reported = {BAD_PATH, EINVAL, EIO});
FAILING_WITH(NULL, char *, realpath, (const char *path, char *text), (path, text),
             .reported = {BAD_PATH, EINVAL, EIO});
FAILING(int, inotify_add_watch, (int watcher, const char *path, uint32_t events),
        (watcher, path, events), .reported = {BAD_PATH, EEXIST, EINVAL, ENOSPC});

FAILING(int, mkdir, (const char *path, mode_t mode), (path, mode),
        .reported = {MKDIR_ERRORS, EINVAL});
FAILING(int, linkat, (int from, const char *old, int to, const char *path, int flags),
        (from, old, to, path, flags), .reported = {LINK_ERRORS, EINVAL});
FAILING(int, symlink, (const char *target, const char *path), (target, path),
        .reported = {SYMLINK_ERRORS});
FAILING(int, renameat2, (int from, const char *old, int to, const char *path, unsigned flags),
        (from, old, to, path, flags), .reported = {RENAME_ERRORS});

FAILING(int, chmod, (const char *path, mode_t mode), (path, mode),
        .reported = {BAD_PATH, EINVAL, EIO, ENOTSUP, EPERM, EROFS});
FAILING(int, fchownat, (int from, const char *path, uid_t user, gid_t group, int flags),
        (from, path, user, group, flags), .reported = {BAD_PATH, EINVAL, EIO, EPERM, EROFS});
FAILING(int, utimensat, (int from, const char *path, const struct timespec *times, int flags),
        (from, path, times, flags), .reported = {BAD_PATH, EINVAL, EPERM, EROFS, ESRCH});

SITE(unlinkat, .manual = "unlink rmdir", .reported = {UNLINK_ERRORS});

WRAPPER(int, unlinkat, (int from, const char *path, int flags))
{
    if (!FAILS(&unlinkat_site))
        return REAL(unlinkat)(from, path, flags);
    was_unlink_refused = true;
    return -1;
}

/* The real ones leave a name that they tried in the pattern. */
static bool spoils(char *pattern, int fault)
{
    if (fault)
        pattern[strlen(pattern) - 1] = 'a';
    return sets_errno(fault);
}

SITE(mkostemp64, .hidden = {EINTR},
     .reported = {NO_DESCRIPTOR, NO_ROOM, EACCES, EEXIST, EINVAL, ENOENT});
SITE(mkdtemp, .hidden = {EINTR}, .reported = {NO_ROOM, EACCES, EEXIST, EINVAL, ENOENT});

WRAPPER(int, mkostemp64, (char *pattern, int flags))
{
    return spoils(pattern, STRIKE(&mkostemp64_site)) ? -1 : REAL(mkostemp64)(pattern, flags);
}

WRAPPER(char *, mkdtemp, (char *pattern))
{
    return spoils(pattern, STRIKE(&mkdtemp_site)) ? NULL : REAL(mkdtemp)(pattern);
}
