/** @file
 * Files and directories, and copying inside the kernel.
 *
 * The rules of io.h apply, and each system error is given as its own negative errno: a full disk is
 * `-ENOSPC` or `-EDQUOT`. Any number of tasks may use a file at once. A call that has reached the
 * disk cannot be interrupted, so a cancellation waits for it. Paths must last until the call ends.
 *
 * Where an optional last argument reports progress, it is a `size_t *` that starts at zero, and
 * receives how many bytes moved, also after an error or a cancellation.
 */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <weft/pipe.h>
#include <weft/socket.h>

WEFT__BEGIN_DECLS

/** An open file or directory. Close it with weft_close(). */
typedef struct weft_file {
    weft_io io; /**< For calls that take any handle. */
} weft_file;

/** Awaitable: opens `path` with the flags of `open`, and gives 0. The optional last argument is a
 * new file's mode, by default 0666. With `O_DIRECT`, memory, offsets and sizes must be aligned for
 * the device, as pooled buffers are. A FIFO or a terminal gives `-ESPIPE`: see weft_pipe_open().
 * After a failure `*file` is empty. */
#define weft_file_open(file, path, flags, ...) \
    weft__file_open(file, path, flags, WEFT__FIRST(__VA_OPT__(__VA_ARGS__, ) 0666, ))

/** Takes over a file's descriptor, and makes it close-on-exec. Returns 0, `-EBADF`, `-ESPIPE`,
 * `-ENOMEM`, or `-EEXIST` if a handle has it already. After a failure it is still the caller's.
 * Any thread. */
WEFT__API int weft_file_adopt(weft_file *file, int descriptor);

/** Awaitable: reads `size` bytes at `offset`, with optional progress. Gives how many it read, which
 * is fewer only if the file ends first. */
#define weft_file_read(file, data, size, offset, ...) \
    weft__file_read(file, data, size, offset, WEFT__OR_NULL(__VA_ARGS__))

/** Awaitable: writes every byte at `offset`, with optional progress, and gives `size`. */
#define weft_file_write(file, data, size, offset, ...) \
    weft__file_write(file, data, size, offset, WEFT__OR_NULL(__VA_ARGS__))

/** Awaitable: like weft_file_read(), for any number of parts, which it leaves unchanged. */
#define weft_file_read_vectored(file, parts, count, offset, ...) \
    weft__file_vectored(file, false, parts, count, offset, WEFT__OR_NULL(__VA_ARGS__))

/** Awaitable: like weft_file_write(), for any number of parts, which it leaves unchanged. */
#define weft_file_write_vectored(file, parts, count, offset, ...) \
    weft__file_vectored(file, true, parts, count, offset, WEFT__OR_NULL(__VA_ARGS__))

/** Awaitable: `fsync`. Gives 0. */
WEFT__AWAITABLE(int, weft_file_sync, ((weft_file, file)));

/** Awaitable: `fdatasync`. Gives 0. */
WEFT__AWAITABLE(int, weft_file_sync_data, ((weft_file, file)));

/** Awaitable: `fstat`. Gives 0. */
WEFT__AWAITABLE(int, weft_file_stat, ((weft_file, file), (struct stat *, status)));

/** Awaitable: `ftruncate`. Gives 0. */
WEFT__AWAITABLE(int, weft_file_truncate, ((weft_file, file), (uint64_t, size)));

/** Awaitable: `fallocate`, where a `mode` of 0 reserves space and extends the file. Gives 0. */
WEFT__AWAITABLE(int, weft_file_allocate,
                ((weft_file, file), (int, mode), (uint64_t, offset), (uint64_t, size)));

/** Awaitable: `stat`, or `lstat` if `flags` is `AT_SYMLINK_NOFOLLOW`. Gives 0. */
WEFT__AWAITABLE(int, weft_path_stat, ((const char *, path), (struct stat *, status), (int, flags)));

/** Awaitable: `rename`, with the flags of `renameat2`, such as `RENAME_NOREPLACE`. Gives 0. */
WEFT__AWAITABLE(int, weft_path_rename,
                ((const char *, from), (const char *, to), (unsigned, flags)));

/** Awaitable: `unlink`. Gives 0. */
WEFT__AWAITABLE(int, weft_path_unlink, ((const char *, path)));

/** Awaitable: `mkdir`. Gives 0. */
WEFT__AWAITABLE(int, weft_directory_create, ((const char *, path), (mode_t, mode)));

/** Awaitable: `rmdir`. Gives 0. */
WEFT__AWAITABLE(int, weft_directory_remove, ((const char *, path)));

/** A name in a directory. */
typedef struct weft_directory_entry {
    uint64_t inode; /**< Its inode's number. */
    mode_t type;    /**< For `S_ISDIR` and the like. 0 if it could not be found out. */
    char name[256]; /**< Ends with a zero byte. */
} weft_directory_entry;

/** Awaitable: reads the next entries, up to `count`, of a directory that weft_file_open() opened,
 * leaving out the two that are only dots. Gives how many, or 0 at the end. A `count` of 0 gives
 * `-EINVAL`. One task at a time may read a directory. */
WEFT__AWAITABLE(int, weft_directory_read,
                ((weft_file, directory), (weft_directory_entry *, entries), (size_t, count)));

/** As the size of a copy: until the source ends. */
#define WEFT_TO_END SIZE_MAX

/** Awaitable: sends `size` bytes of `file` from `offset`, without their passing through user
 * memory, with optional progress. Gives how many, or `-ENODATA` if the file ends short of a `size`
 * other than #WEFT_TO_END. It counts as the socket's writer. */
#define weft_send_file(socket, file, offset, size, ...) \
    weft__send_file(socket, file, offset, size, WEFT__OR_NULL(__VA_ARGS__))

/** Awaitable: like weft_send_file(), from one connection to another, by way of `pipe`: an array of
 * the reader and the writer that weft_pipe_create() made, which must last until the call ends. The
 * ends of two different pipes give `-EINVAL`.
 *
 * Progress counts what was sent. After an error or a cancellation, the pipe keeps what was received
 * and not sent, at most 64 KiB. The next call sends that first, as part of its `size`; or read it
 * with weft_pipe_read(). After a success the pipe is empty, unless it held more than `size`. */
#define weft_splice(from, to, pipe, size, ...) \
    weft__splice(from, to, pipe, size, WEFT__OR_NULL(__VA_ARGS__))

/** @cond */
WEFT__AWAITABLE(int, weft__file_open,
                ((weft_file *, file), (const char *, path), (int, flags), (mode_t, mode)));
WEFT__AWAITABLE(ssize_t, weft__file_read,
                ((weft_file, file), (void *, data), (size_t, size), (uint64_t, offset),
                 (size_t *, progress)));
WEFT__AWAITABLE(ssize_t, weft__file_write,
                ((weft_file, file), (const void *, data), (size_t, size), (uint64_t, offset),
                 (size_t *, progress)));
WEFT__AWAITABLE(ssize_t, weft__file_vectored,
                ((weft_file, file), (bool, is_write), (const struct iovec *, parts),
                 (size_t, count), (uint64_t, offset), (size_t *, progress)));
WEFT__AWAITABLE(ssize_t, weft__send_file,
                ((weft_socket, socket), (weft_file, file), (uint64_t, offset), (size_t, size),
                 (size_t *, progress)));
WEFT__AWAITABLE(ssize_t, weft__splice,
                ((weft_socket, from), (weft_socket, to), (const weft_pipe *, pipe), (size_t, size),
                 (size_t *, progress)));
/** @endcond */

WEFT__END_DECLS
