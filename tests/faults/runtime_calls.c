/* Calls that workers, drivers and the monitor make for themselves. */
#include "faults/wrap.h"

#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

FAILING(int, eventfd, (unsigned count, int flags), (count, flags),
        .reported = {NO_DESCRIPTOR, EINVAL, ENODEV}, .lasting = EMFILE);
FAILING(int, eventfd_write, (int doorbell, eventfd_t count), (doorbell, count), .hidden = {EINTR},
        .left_out = "EINVAL EMFILE ENFILE ENODEV ENOMEM: only for making one");
FAILING(int, timerfd_create, (int clock, int flags), (clock, flags),
        .reported = {NO_DESCRIPTOR, EINVAL, ENODEV, EPERM}, .lasting = EMFILE,
        .left_out = "ECANCELED: only for setting a timer on the real-time clock");
FAILING(int, epoll_create1, (int flags), (flags), .reported = {NO_DESCRIPTOR, EINVAL},
        .lasting = EMFILE);
FAILING(int, epoll_wait, (int set, struct epoll_event *events, int most, int timeout),
        (set, events, most, timeout), .hidden = {EINTR, EINVAL});
FAILING(int, poll, (struct pollfd * set, nfds_t count, int timeout), (set, count, timeout),
        .hidden = {EINTR}, .reported = {EINVAL, ENOMEM}, .lasting = ENOMEM);
FAILING(int, ppoll,
        (struct pollfd * set, nfds_t count, const struct timespec *timeout, const sigset_t *mask),
        (set, count, timeout, mask), .hidden = {EINTR, EINVAL, ENOMEM});

FAILING(int, sched_getaffinity, (pid_t thread, size_t size, cpu_set_t *set), (thread, size, set),
        .hidden = {EINVAL, EPERM, ESRCH});
FAILING(int, sched_setaffinity, (pid_t thread, size_t size, const cpu_set_t *set),
        (thread, size, set), .hidden = {EINVAL, EPERM, ESRCH});
FAILING(int, prctl, (int option, unsigned long value), (option, value), .hidden = {EINVAL, EPERM},
        .left_out = "EACCES EBUSY ENODEV ENXIO EOPNOTSUPP ERANGE: only for other options than the "
                    "name and the timer slack");
FAILING(int, getrlimit64, (int resource, struct rlimit *limit), (resource, limit),
        .hidden = {EINVAL, EPERM, ESRCH});
FAILING(int, madvise, (void *memory, size_t size, int advice), (memory, size, advice),
        .hidden = {EACCES, EAGAIN, EBUSY, EHWPOISON, EINVAL, EIO, ENOMEM, EPERM});

#if WEFT_HAVE_NUMA
FAILING(long, mbind,
        (void *memory, unsigned long size, int mode, const unsigned long *nodes, unsigned long most,
         unsigned flags),
        (memory, size, mode, nodes, most, flags), .hidden = {EINVAL, EIO, ENOMEM, ENOSYS, EPERM});
FAILING(int, numa_available, (void), (), .hidden = {ENOSYS});
FAILING(int, numa_node_of_cpu, (int cpu), (cpu), .hidden = {EINVAL});
FAILING_WITH(0, int, numa_distance, (int from, int to), (from, to), .hidden = {ENOENT});
#endif
