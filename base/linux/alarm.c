/* An epoll set of two timers and an eventfd. All are edge-triggered, so none needs reading. */
#include "base/alarm.h"

#include "base/clock.h"
#include "base/linux/descriptor.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

struct weft__alarm {
    int poller;
    int bell;     /* for weft__alarm_ring */
    int timer;    /* for weft__alarm_set */
    int deadline; /* the waiter's own, since epoll_wait counts in whole milliseconds */
};

/* Takes the result of the call that made `descriptor`. Returns a descriptor or a negative errno. */
static int listen_to(const struct weft__alarm *alarm, int descriptor)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};

    if ((descriptor = weft__new_descriptor(descriptor)) < 0 ||
        epoll_ctl(alarm->poller, EPOLL_CTL_ADD, descriptor, &event) == 0)
        return descriptor;

    int error = -errno;
    close(descriptor);
    return error;
}

static int create_timer(const struct weft__alarm *alarm)
{
    return listen_to(alarm, timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
}

static int open_descriptors(struct weft__alarm *alarm)
{
    if ((alarm->poller = weft__new_descriptor(epoll_create1(EPOLL_CLOEXEC))) < 0)
        return alarm->poller;
    if ((alarm->bell = listen_to(alarm, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))) < 0)
        return alarm->bell;
    if ((alarm->timer = create_timer(alarm)) < 0)
        return alarm->timer;
    if ((alarm->deadline = create_timer(alarm)) < 0)
        return alarm->deadline;
    return 0;
}

int weft__alarm_create(struct weft__alarm **alarm)
{
    struct weft__alarm *made = malloc(sizeof *made);

    if (!made)
        return -ENOMEM;
    *made = (struct weft__alarm){.poller = -1, .bell = -1, .timer = -1, .deadline = -1};

    int status = open_descriptors(made);
    if (status < 0)
        weft__alarm_destroy(made);
    else
        *alarm = made;
    return status;
}

void weft__alarm_destroy(struct weft__alarm *alarm)
{
    const int descriptors[] = {alarm->deadline, alarm->timer, alarm->bell, alarm->poller};

    for (size_t i = 0; i < sizeof descriptors / sizeof *descriptors; i++) {
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    }
    free(alarm);
}

static void set_timer(int timer, int64_t instant)
{
    struct itimerspec once = {0}; /* which disarms the timer */

    if (instant != WEFT__NEVER)
        once.it_value = weft__timespec(instant > 0 ? instant : 1);
    timerfd_settime(timer, TFD_TIMER_ABSTIME, &once, NULL);
}

void weft__alarm_set(struct weft__alarm *alarm, int64_t instant)
{
    set_timer(alarm->timer, instant);
}

void weft__alarm_ring(struct weft__alarm *alarm)
{
    while (eventfd_write(alarm->bell, 1) < 0 && errno == EINTR) {
    }
}

void weft__alarm_wait(struct weft__alarm *alarm, int64_t deadline)
{
    struct epoll_event events[3];

    /* An earlier wait's deadline may stay armed. One early return costs less than a system call
     * to disarm it before every wait. */
    if (deadline != WEFT__NEVER)
        set_timer(alarm->deadline, deadline);
    epoll_wait(alarm->poller, events, sizeof events / sizeof *events, -1);
}
