/* Keeps the library's descriptors away from the standard ones.
 *
 * A process may start with descriptors 0 to 2 closed. If the library took one of those numbers, the
 * program's next printf or dup2 would write to it or replace it. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define WEFT__LOWEST_DESCRIPTOR (STDERR_FILENO + 1)

/* Takes the result of a call that makes a close-on-exec descriptor, with errno untouched. Returns
 * that descriptor under a number above the standard ones, or a negative errno with nothing open. */
static inline int weft__new_descriptor(int descriptor)
{
    if (descriptor >= WEFT__LOWEST_DESCRIPTOR)
        return descriptor;
    if (descriptor < 0)
        return -errno;

    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, WEFT__LOWEST_DESCRIPTOR);
    int result = copy < 0 ? -errno : copy;

    close(descriptor);
    return result;
}
