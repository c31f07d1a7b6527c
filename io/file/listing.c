/* Reading a directory's entries, on the blocking pool. */
#include "io/operation.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <weft/file.h>

static int describe(int directory, const struct dirent64 *found, weft_directory_entry *entry)
{
    size_t length = strlen(found->d_name);
    struct stat status;

    if (length >= sizeof entry->name)
        return -ENAMETOOLONG;
    memcpy(entry->name, found->d_name, length + 1);
    entry->inode = found->d_ino;
    entry->type = DTTOIF(found->d_type);
    if (found->d_type == DT_UNKNOWN &&
        fstatat(directory, entry->name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        entry->type = status.st_mode & S_IFMT;
    return 0;
}

/* The directory's own position is the only state, so it is wound back over what did not fit. */
static ssize_t list(struct weft__operation *operation)
{
    _Alignas(struct dirent64) char records[8192];
    weft_directory_entry *entries = operation->data;
    int directory = operation->descriptor;
    size_t count = 0;
    off_t position = 0;

    if (operation->size == 0)
        return -EINVAL;
    while (count < operation->size) {
        long size = syscall(SYS_getdents64, directory, records, sizeof records);

        if (size <= 0)
            return count > 0 ? (ssize_t)count : weft__system_result(size);
        for (long at = 0; at < size;) {
            const struct dirent64 *found = (const void *)(records + at);
            bool is_dots = strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0;

            if (count == operation->size ||
                (!is_dots && describe(directory, found, &entries[count]) < 0)) {
                if (lseek(directory, count > 0 ? position : found->d_off, SEEK_SET) < 0)
                    return -errno;
                return count > 0 ? (ssize_t)count : -ENAMETOOLONG;
            }
            count += !is_dots;
            position = found->d_off;
            at += found->d_reclen;
        }
    }
    return (ssize_t)count;
}

WEFT_ASYNC_DEFINE(int, weft_directory_read,
                  ((weft_file, directory), (weft_directory_entry *, entries), (size_t, count)),
                  (struct weft__operation operation; ssize_t result;))
{
    static const struct weft__operation_kind kind = {.attempt = list};

    WEFT_BEGIN;
    self->operation =
        (struct weft__operation){.kind = &kind,
                                 .data = self->entries,
                                 .size = self->count < INT_MAX ? self->count : INT_MAX};
    WEFT_AWAIT(self->result, weft__perform(self->directory.io, &self->operation));
    WEFT_RETURN((int)self->result);
}
