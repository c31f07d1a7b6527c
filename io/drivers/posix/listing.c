/* Reading a directory's entries. */
#include "io/drivers/posix/files.h"

#include <dirent.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

_Static_assert(offsetof(struct dirent, d_name) == 19, "this is the record that getdents64 writes");

static int describe(int directory, const struct dirent *found, weft_directory_entry *entry)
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

/* The driver keeps no state but the directory's own position, so this seeks back over the entries
 * that the caller had no room for. */
ssize_t weft__attempt_list(struct weft__operation *operation)
{
    _Alignas(struct dirent) char records[8192];
    weft_directory_entry *entries = operation->listing.entries;
    int directory = weft__descriptor_of(operation);
    size_t count = 0;
    off_t position = 0;

    while (count < operation->listing.count) {
        long size = syscall(SYS_getdents64, directory, records, sizeof records);

        if (size <= 0)
            return count > 0 ? (ssize_t)count : weft__system_result(size);
        for (long at = 0; at < size;) {
            const struct dirent *found = (const void *)(records + at);
            bool is_dots = strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0;

            if (count == operation->listing.count ||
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
