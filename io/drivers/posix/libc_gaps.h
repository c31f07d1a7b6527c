/* What the kernel has, and musl or an older glibc may lack. */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* Every architecture but Alpha and MIPS has this number, which older headers lack. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

/* The parts of the kernel's struct statx that say how direct I/O must be aligned. */
#define WEFT__STATX_DIOALIGN 0x2000U

struct weft__statx {
    _Alignas(8) uint32_t mask;
    unsigned char before[148];
    uint32_t dio_mem_align, dio_offset_align;
    unsigned char after[96];
};

#ifndef __GLIBC__

#ifndef RWF_DSYNC
#define RWF_DSYNC 2
#endif
#ifndef RWF_NOWAIT
#define RWF_NOWAIT 8
#endif

#define TEMP_FAILURE_RETRY(call)                     \
    ({                                               \
        __typeof__(call) weft__tried;                \
        do                                           \
            weft__tried = (call);                    \
        while (weft__tried == -1 && errno == EINTR); \
        weft__tried;                                 \
    })

/* The offset goes as two longs, of which a 64-bit kernel ignores the second. */
static inline ssize_t weft__transfer_with_flags(long call, int file, const struct iovec *parts,
                                                int count, off_t offset, int flags)
{
    return syscall(call, file, parts, count, (long)offset, (long)((uint64_t)offset >> 32), flags);
}

static inline ssize_t weft__preadv2(int file, const struct iovec *parts, int count, off_t offset,
                                    int flags)
{
    return weft__transfer_with_flags(SYS_preadv2, file, parts, count, offset, flags);
}

static inline ssize_t weft__pwritev2(int file, const struct iovec *parts, int count, off_t offset,
                                     int flags)
{
    return weft__transfer_with_flags(SYS_pwritev2, file, parts, count, offset, flags);
}

/* Newer releases of musl declare some of these, so their headers are included first. */
#define preadv2 weft__preadv2
#define pwritev2 weft__pwritev2
#define renameat2(...) ((int)syscall(SYS_renameat2, __VA_ARGS__))

#endif
