/* System calls that the library makes by number. */
#include "faults/wrap.h"

#include <dirent.h>
#include <linux/futex.h>
#include <sys/syscall.h>

SITE(futex, .hidden = {EAGAIN, EINTR},
     .left_out = "ETIMEDOUT: the answer that the deadline has passed. EACCES EINVAL: the word is "
                 "readable and aligned. EDEADLK ENFILE ENOMEM ENOSYS EPERM ESRCH: only for other "
                 "operations than a plain wait or wake");
SITE(epoll_pwait2, .manual = "epoll_wait", .hidden = {EINTR, EINVAL, ENOSYS, EPERM});
SITE(pidfd_open, .hidden = {NO_DESCRIPTOR, EINVAL, ENODEV, ENOSYS, ESRCH});
SITE(sched_getattr, .hidden = {E2BIG, EBUSY, EINVAL, EPERM, ESRCH});
SITE(sched_setattr, .hidden = {E2BIG, EBUSY, EINVAL, EPERM, ESRCH});
SITE(statx, .reported = {EINVAL, ENOMEM, ENOSYS},
     .left_out = "EACCES ELOOP ENAMETOOLONG ENOENT ENOTDIR: only for a path");
SITE(getdents64, .hidden = {SHORT, EINTR}, .reported = {EINVAL, EIO, ENOENT, ENOTDIR});

enum {
    ONE_SHORT_ENTRY = 32 /* bytes of a directory's listing */
};

static struct site *site_of(long number, long second)
{
    switch (number) {
    case SYS_futex:
        return (int)second == FUTEX_WAKE_PRIVATE ? NULL : &futex_site;
    case SYS_epoll_pwait2:
        return &epoll_pwait2_site;
    case SYS_pidfd_open:
        return &pidfd_open_site;
    case SYS_sched_getattr:
        return &sched_getattr_site;
    case SYS_sched_setattr:
        return &sched_setattr_site;
    case SYS_close_range:
        return NULL; /* Only a child calls it: see process_calls.c. */
    case SYS_statx:
        return &statx_site;
    case SYS_getdents64:
        return &getdents64_site;
    default:
        check_failed(__FILE__, __LINE__, "each system call has a site");
    }
}

/* Like the C library's, this passes on six arguments however many there are. */
WRAPPER(long, syscall, (long number, long a, long b, long c, long d, long e, long f))
{
    struct site *site = site_of(number, b);
    int fault = site ? STRIKE(site) : number == SYS_close_range ? close_range_fault : 0;

    if (fault == SHORT) {
        long size = REAL(syscall)(number, a, b, ONE_SHORT_ENTRY, d, e, f);

        /* As on a file system that keeps no types. */
        ((struct dirent64 *)b)->d_type = DT_UNKNOWN;
        return size;
    }
    return sets_errno(fault) ? -1 : REAL(syscall)(number, a, b, c, d, e, f);
}
