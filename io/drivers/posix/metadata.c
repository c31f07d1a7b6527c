/* The system calls that change or describe a file, and move none of its data. */
#include "io/drivers/posix/metadata.h"

#include "io/drivers/posix/files.h"
#include "io/drivers/posix/libc_gaps.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

static struct timespec timespec_of(int64_t time)
{
    int64_t seconds = time / WEFT_SECONDS(1), rest = time % WEFT_SECONDS(1);

    if (time == WEFT_FILE_TIME_NOW || time == WEFT_FILE_TIME_KEEP)
        return (struct timespec){.tv_nsec = time == WEFT_FILE_TIME_NOW ? UTIME_NOW : UTIME_OMIT};
    /* Before 1970, the nanoseconds still count forwards. */
    return (struct timespec){.tv_sec = seconds - (rest < 0),
                             .tv_nsec = (long)(rest < 0 ? rest + WEFT_SECONDS(1) : rest)};
}

static int set_times(const struct weft__operation *operation)
{
    const struct timespec times[] = {timespec_of(operation->times->accessed),
                                     timespec_of(operation->times->modified)};

    return operation->handle
               ? futimens(weft__descriptor_of(operation), times)
               : utimensat(AT_FDCWD, operation->path.name, times, operation->path.flags);
}

static int act_on_file(const struct weft__operation *operation)
{
    int file = weft__descriptor_of(operation);

    switch (operation->opcode) {
    case WEFT__OP_SYNC:
        return fsync(file);
    case WEFT__OP_SYNC_DATA:
        return fdatasync(file);
    case WEFT__OP_STAT:
        return fstat(file, operation->status);
    case WEFT__OP_TRUNCATE:
        weft__add_trait(operation->handle, WEFT__TRUNCATED);
        return ftruncate(file, (off_t)operation->extent.length);
    case WEFT__OP_ALLOCATE:
        return fallocate(file, operation->extent.mode, (off_t)operation->extent.offset,
                         (off_t)operation->extent.length);
    case WEFT__OP_SET_MODE:
        return fchmod(file, operation->path.mode);
    case WEFT__OP_SET_OWNER:
        return fchown(file, operation->owner.user, operation->owner.group);
    default:
        return set_times(operation);
    }
}

static int act_on_path(const struct weft__operation *operation)
{
    const char *name = operation->path.name;
    int flags = operation->path.flags;

    switch (operation->opcode) {
    case WEFT__OP_PATH_STAT:
        return fstatat(AT_FDCWD, name, operation->status, flags);
    case WEFT__OP_RENAME:
        return renameat2(AT_FDCWD, name, AT_FDCWD, operation->path.new_name, (unsigned)flags);
    case WEFT__OP_LINK:
        return linkat(AT_FDCWD, name, AT_FDCWD, operation->path.new_name, 0);
    case WEFT__OP_SYMLINK:
        return symlink(name, operation->path.new_name);
    case WEFT__OP_ACCESS:
        return access(name, flags);
    case WEFT__OP_PATH_SET_MODE:
        return chmod(name, operation->path.mode);
    case WEFT__OP_PATH_SET_OWNER:
        return fchownat(AT_FDCWD, name, operation->owner.user, operation->owner.group, flags);
    case WEFT__OP_PATH_SET_TIMES:
        return set_times(operation);
    case WEFT__OP_MAKE_DIRECTORY:
        return mkdir(name, operation->path.mode);
    default:
        return unlinkat(AT_FDCWD, name,
                        operation->opcode == WEFT__OP_REMOVE_DIRECTORY ? AT_REMOVEDIR : 0);
    }
}

ssize_t weft__attempt_metadata(struct weft__operation *operation)
{
    return weft__system_result(operation->handle ? act_on_file(operation) : act_on_path(operation));
}

ssize_t weft__attempt_path_text(struct weft__operation *operation)
{
    char text[PATH_MAX];
    ssize_t length = operation->opcode == WEFT__OP_READ_LINK
                         ? readlink(operation->path.name, text, sizeof text)
                     : realpath(operation->path.name, text) ? (ssize_t)strlen(text)
                                                            : -1;

    if (length < 0)
        return -errno;
    if (length == sizeof text)
        return -ENAMETOOLONG;
    if ((size_t)length >= operation->size)
        return -ERANGE;
    text[length] = '\0';
    memcpy(operation->data, text, (size_t)length + 1);
    return length;
}

ssize_t weft__attempt_file_system(struct weft__operation *operation)
{
    struct statfs system;

    if (statfs(operation->path.name, &system) < 0)
        return -errno;

    uint64_t unit = (uint64_t)(system.f_frsize ?: system.f_bsize);
    *operation->system = (weft_file_system){.size = system.f_blocks * unit,
                                            .free = system.f_bfree * unit,
                                            .available = system.f_bavail * unit,
                                            .files = system.f_files,
                                            .free_files = system.f_ffree,
                                            .type = (uint32_t)system.f_type,
                                            .block_size = (uint32_t)system.f_bsize,
                                            .longest_name = (uint32_t)system.f_namelen,
                                            .is_read_only = system.f_flags & ST_RDONLY};
    return 0;
}

ssize_t weft__attempt_alignment(struct weft__operation *operation)
{
    struct weft__statx status;

    if (syscall(SYS_statx, weft__descriptor_of(operation), "", AT_EMPTY_PATH, WEFT__STATX_DIOALIGN,
                &status) < 0)
        return -errno;
    /* Linux reports the alignment only from 6.1, and only for some file systems. */
    if (!(status.mask & WEFT__STATX_DIOALIGN))
        status.dio_mem_align = status.dio_offset_align = WEFT__DIRECT_ALIGNMENT;
    if (status.dio_offset_align == 0)
        return -EINVAL;
    *operation->alignment =
        (weft_alignment){.memory = status.dio_mem_align, .offset = status.dio_offset_align};
    return 0;
}
