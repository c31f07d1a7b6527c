/* The system calls on an epoll set. */
#include "io/drivers/posix/poller.h"

#include "base/clock.h"
#include "base/linux/descriptor.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

int weft__poller_open(struct weft__poller *poller)
{
    if ((poller->set = weft__new_descriptor(epoll_create1(EPOLL_CLOEXEC))) < 0)
        return poller->set;

    int status = poller->doorbell = weft__new_descriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (status >= 0 &&
        (status = weft__poller_register(poller, poller->doorbell, 0, EPOLLIN | EPOLLET, NULL)) < 0)
        close(poller->doorbell);
    if (status < 0)
        close(poller->set);
    return status;
}

void weft__poller_close(const struct weft__poller *poller)
{
    close(poller->doorbell);
    close(poller->set);
}

void weft__poller_wake(const struct weft__poller *poller)
{
    while (eventfd_write(poller->doorbell, 1) < 0 && errno == EINTR) {
    }
}

int weft__poller_register(const struct weft__poller *poller, int descriptor, uint32_t old_mask,
                          uint32_t mask, void *tag)
{
    struct epoll_event event = {.events = mask, .data.ptr = tag};
    int action = !mask ? EPOLL_CTL_DEL : old_mask ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;

    if (epoll_ctl(poller->set, action, descriptor, &event) == 0)
        return 0;
    /* An entry outlives its descriptor while a forked child has the file open, and the same file
     * may then come back under the same number. */
    if (errno == EEXIST && epoll_ctl(poller->set, EPOLL_CTL_MOD, descriptor, &event) == 0)
        return 0;
    return -errno;
}

static void set_count(struct weft__events *events, long count)
{
    events->count = count > 0 ? (int)count : 0;
}

void weft__poller_poll(const struct weft__poller *poller, struct weft__events *events,
                       unsigned most)
{
    set_count(events, epoll_wait(poller->set, events->list,
                                 most < WEFT__MOST_EVENTS ? (int)most : WEFT__MOST_EVENTS, 0));
}

void weft__poller_wait(struct weft__poller *poller, struct weft__events *events, int64_t deadline)
{
    if (deadline == WEFT__NEVER) {
        set_count(events, epoll_wait(poller->set, events->list, WEFT__MOST_EVENTS, -1));
        return;
    }

    int64_t left = deadline - weft__clock();
    struct timespec timeout = weft__timespec(left > 0 ? left : 0);

    if (!weft__load(&poller->lacks_precise, RELAXED)) {
        /* This call takes 64-bit fields on every architecture. */
        const int64_t wide[2] = {timeout.tv_sec, timeout.tv_nsec};
        long count =
            syscall(SYS_epoll_pwait2, poller->set, events->list, WEFT__MOST_EVENTS, wide, NULL, 0);

        if (count < 0 && errno != EINTR)
            weft__store(&poller->lacks_precise, true, RELAXED);
        set_count(events, count);
    } else if (ppoll(&(struct pollfd){poller->set, POLLIN, 0}, 1, &timeout, NULL) > 0) {
        /* ppoll has done the waiting, because epoll_wait's timeout counts only whole
         * milliseconds. */
        weft__poller_poll(poller, events, WEFT__MOST_EVENTS);
    } else {
        events->count = 0;
    }
}
