/* What can go wrong with a change to a name or a size, whether by a system call or on a ring. A
 * ring of an older kernel gives EINVAL for a request that it lacks, so those lists leave that out.
 */
#pragma once

#include "faults/wrap.h"

#define MKDIR_ERRORS BAD_PATH, NO_ROOM, EEXIST, EMLINK, EPERM, EROFS
#define LINK_ERRORS BAD_PATH, NO_ROOM, EEXIST, EIO, EMLINK, EPERM, EROFS, EXDEV
#define SYMLINK_ERRORS BAD_PATH, NO_ROOM, EEXIST, EIO, EPERM, EROFS
#define UNLINK_ERRORS BAD_PATH, EBUSY, EINVAL, EIO, EISDIR, ENOTEMPTY, EPERM, EROFS
#define RENAME_ERRORS \
    BAD_PATH, NO_ROOM, EBUSY, EEXIST, EINVAL, EISDIR, EMLINK, ENOTEMPTY, EPERM, EROFS, EXDEV
#define ALLOCATE_ERRORS \
    NO_ROOM, EFBIG, EINVAL, EIO, ENODEV, ENOSYS, EOPNOTSUPP, EPERM, ESPIPE, ETXTBSY
