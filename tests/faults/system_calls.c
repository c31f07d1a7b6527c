/* System calls that move no data, each with the errors that a correct caller may meet. */
#include "faults/wrap.h"

#include <fcntl.h>
#include <liburing.h>
#include <linux/futex.h>
#include <poll.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

#define NO_DESCRIPTOR EMFILE, ENFILE, ENOMEM

FAILING(int, eventfd, (unsigned count, int flags), (count, flags),
        .reported = {NO_DESCRIPTOR, ENODEV}, .lasting = EMFILE);
FAILING(int, timerfd_create, (int clock, int flags), (clock, flags),
        .reported = {NO_DESCRIPTOR, ENODEV}, .lasting = EMFILE);
FAILING(int, signalfd, (int old, const sigset_t *set, int flags), (old, set, flags),
        .reported = {NO_DESCRIPTOR, ENODEV});
FAILING(int, epoll_create1, (int flags), (flags), .reported = {NO_DESCRIPTOR}, .lasting = EMFILE);
FAILING(int, epoll_wait, (int set, struct epoll_event *events, int most, int timeout),
        (set, events, most, timeout), .hidden = {EINTR});
FAILING(int, ppoll,
        (struct pollfd * set, nfds_t count, const struct timespec *timeout, const sigset_t *mask),
        (set, count, timeout, mask), .hidden = {EINTR, ENOMEM});
FAILING(int, sched_getaffinity, (pid_t thread, size_t size, cpu_set_t *set), (thread, size, set),
        .hidden = {EINVAL, EPERM});
FAILING(int, sched_setaffinity, (pid_t thread, size_t size, const cpu_set_t *set),
        (thread, size, set), .hidden = {EINVAL, EPERM});
FAILING(int, madvise, (void *memory, size_t size, int advice), (memory, size, advice),
        .hidden = {EINVAL, EAGAIN, ENOMEM});

FAILING(int, socket, (int family, int type, int protocol), (family, type, protocol),
        .reported = {NO_DESCRIPTOR, ENOBUFS, EACCES, EAFNOSUPPORT, EPROTONOSUPPORT});
FAILING(int, socketpair, (int family, int type, int protocol, int *ends),
        (family, type, protocol, ends), .reported = {NO_DESCRIPTOR});
FAILING(int, bind, (int socket, const struct sockaddr *address, socklen_t size),
        (socket, address, size), .reported = {EACCES, EADDRINUSE, EADDRNOTAVAIL, ENOMEM});
FAILING(int, listen, (int socket, int backlog), (socket, backlog), .reported = {EADDRINUSE});
FAILING(int, connect, (int socket, const struct sockaddr *address, socklen_t size),
        (socket, address, size), .hidden = {EINTR},
        .reported = {EACCES, EPERM, EADDRINUSE, EADDRNOTAVAIL, EAGAIN, ECONNREFUSED, ENETUNREACH,
                     ETIMEDOUT});
FAILING(int, shutdown, (int socket, int how), (socket, how), .reported = {ENOTCONN});
FAILING(int, getsockname, (int socket, struct sockaddr *address, socklen_t *size),
        (socket, address, size), .reported = {ENOBUFS});
FAILING(int, setsockopt, (int socket, int level, int name, const void *value, socklen_t size),
        (socket, level, name, value, size), .reported = {ENOPROTOOPT, ENOMEM});

REFUSING(io_uring_queue_init_params,
         (unsigned entries, struct io_uring *ring, struct io_uring_params *parameters),
         (entries, ring, parameters), .reported = {NO_DESCRIPTOR, EPERM, ENOSYS},
         .lasting = ENOMEM);
REFUSING(io_uring_register_probe,
         (struct io_uring * ring, struct io_uring_probe *probe, unsigned count),
         (ring, probe, count), .reported = {ENOMEM, EPERM});
REFUSING(io_uring_register_buf_ring,
         (struct io_uring * ring, struct io_uring_buf_reg *buffers, unsigned flags),
         (ring, buffers, flags), .hidden = {ENOMEM, EINVAL, EPERM}, .lasting = ENOMEM);
REFUSING(io_uring_register_buffers_sparse, (struct io_uring * ring, unsigned count), (ring, count),
         .hidden = {ENOMEM, EINVAL, EPERM}, .lasting = ENOMEM);
REFUSING(io_uring_register_buffers_update_tag,
         (struct io_uring * ring, unsigned offset, const struct iovec *parts, const __u64 *tags,
          unsigned count),
         (ring, offset, parts, tags, count), .hidden = {ENOMEM, EOPNOTSUPP}, .lasting = ENOMEM);

SITE(open, SYSTEM_CALLS, .hidden = {EINTR}, .reported = {NO_DESCRIPTOR, EACCES, ENOENT});

WRAPPER(int, open64, (const char *path, int flags, mode_t mode))
{
    return fails(&open_site) ? -1 : REAL(open64)(path, flags, mode);
}

SITE(close, SYSTEM_CALLS, .hidden = {EINTR}, .reported = {EIO});

/* Linux releases the descriptor whatever it reports. */
WRAPPER(int, close, (int descriptor))
{
    CHECK(REAL(close)(descriptor) == 0 || descriptor < 0);
    return fails(&close_site) ? -1 : 0;
}

SITE(posix_spawnp, SYSTEM_CALLS, .reported = {EAGAIN, ENOMEM, ENOENT, EACCES});

WRAPPER(int, posix_spawnp,
        (pid_t * id, const char *program, const posix_spawn_file_actions_t *actions,
         const posix_spawnattr_t *attributes, char *const *arguments, char *const *environment))
{
    int error = strike(&posix_spawnp_site);

    return error ? error
                 : REAL(posix_spawnp)(id, program, actions, attributes, arguments, environment);
}

SITE(pidfd_open, SYSTEM_CALLS, .hidden = {NO_DESCRIPTOR, ENOSYS});
SITE(futex_wait, SYSTEM_CALLS, .hidden = {EINTR, EAGAIN});
SITE(io_uring_enter, SYSTEM_CALLS, .hidden = {EINTR, EAGAIN, EBUSY, ENOMEM}, .lasting = EAGAIN);
SITE(probing_enter, SYSTEM_CALLS, .reported = {EPERM, ENOSYS});
SITE(epoll_pwait2, SYSTEM_CALLS, .hidden = {EINTR, ENOSYS, EPERM});
SITE(membarrier, SYSTEM_CALLS, .hidden = {EINVAL, ENOSYS, EPERM});
SITE(sched_attributes, SYSTEM_CALLS, .hidden = {EINVAL, EPERM});

static struct site *site_of(long number, long second, long fourth)
{
    switch (number) {
    case SYS_futex:
        return (int)second == FUTEX_WAIT_BITSET_PRIVATE ? &futex_wait_site : NULL;
    case SYS_io_uring_enter:
        return (int)fourth & IORING_ENTER_GETEVENTS ? &io_uring_enter_site : &probing_enter_site;
    case SYS_epoll_pwait2:
        return &epoll_pwait2_site;
    case SYS_pidfd_open:
        return &pidfd_open_site;
    case SYS_membarrier:
        return &membarrier_site;
    case SYS_sched_getattr:
    case SYS_sched_setattr:
        return &sched_attributes_site;
    default:
        return NULL;
    }
}

/* Like the C library's, this passes on six arguments however many there are. */
WRAPPER(long, syscall, (long number, long a, long b, long c, long d, long e, long f))
{
    struct site *site = site_of(number, b, d);

    return site && fails(site) ? -1 : REAL(syscall)(number, a, b, c, d, e, f);
}
