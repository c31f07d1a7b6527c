/* One worker's epoll set. A handle is in one set at a time, edge-triggered, and follows the task
 * that waits for it. Plain fields are the owner's; the kernel lets the monitor harvest meanwhile.
 */
#include "io/epoll/driver.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    EVENT_BATCH = 256,
    DOORBELL = 0, /* no handle has this name */
};

struct weft__epoll {
    struct weft__io_driver base;
    int descriptor;                 /* constant */
    WEFT__ATOMIC(uint32_t) watched; /* handles in the set */
    WEFT__ATOMIC(bool) is_embedded; /* someone else waits on the set, so a poll must empty it */
    bool is_precise;
    bool has_waited; /* `events` is fresh */
    int found;
    struct epoll_event events[EVENT_BATCH];
};

static struct weft__epoll *epoll_of(struct weft__driver *driver)
{
    return WEFT__CONTAINER(driver, struct weft__epoll, base.driver);
}

static int control(struct weft__epoll *epoll, int action, const struct weft__handle *handle)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLPRI | EPOLLET,
                                .data.u64 = weft__handle_name(handle).id};

    weft__count_system_call(&epoll->base);
    return epoll_ctl(epoll->descriptor, action, handle->descriptor, &event) < 0 ? -errno : 0;
}

static void disown(struct weft__handle *handle)
{
    weft__fetch_sub(&handle->poller->watched, 1, RELAXED);
    handle->poller = NULL;
}

static void deregister(struct weft__handle *handle)
{
    control(handle->poller, EPOLL_CTL_DEL, handle);
    disown(handle);
}

/* Closing a file's last descriptor takes it out of the set. If a child process has another, the
 * entry lingers, but its events carry a stale name. */
void weft__epoll_forget(struct weft__handle *handle)
{
    (handle->is_shared ? deregister : disown)(handle);
}

int weft__epoll_watch(struct weft__io_driver *driver, struct weft__handle *handle)
{
    struct weft__epoll *epoll = epoll_of(&driver->driver);

    if (weft__likely(handle->poller == epoll) || weft__handle_has_sleeper(handle))
        return 0;

    /* Adding reports what is ready now, so no edge is lost in the move. */
    int status = control(epoll, EPOLL_CTL_ADD, handle);
    if (status == -EEXIST)
        status = control(epoll, EPOLL_CTL_MOD, handle);
    if (status < 0)
        return handle->poller ? 0 : status;
    if (handle->poller)
        deregister(handle);
    handle->poller = epoll;
    weft__fetch_add(&epoll->watched, 1, RELAXED);
    return 0;
}

static void report(const struct epoll_event *event)
{
    struct weft__handle *handle = weft__handle_lock((weft_io){event->data.u64});
    unsigned events = event->events;

    if (!handle)
        return;
    if (weft__unlikely(events & ~(EPOLLIN | EPOLLOUT))) {
        weft__store(&handle->has_exception, true, RELAXED);
        events = POLLIN | POLLOUT;
    }
    weft__handle_signal(handle, events);
    weft__unlock(&handle->lock);
}

/* Says whether the doorbell was among them. */
static bool dispatch(const struct epoll_event *events, int count)
{
    bool was_rung = false;

    for (int i = 0; i < count; i++) {
        if (events[i].data.u64 == DOORBELL)
            was_rung = true;
        else
            report(&events[i]);
    }
    return was_rung;
}

static int harvest(struct weft__epoll *epoll, struct epoll_event *events, int timeout_ms)
{
    weft__count_system_call(&epoll->base);
    return epoll_wait(epoll->descriptor, events, EVENT_BATCH, timeout_ms);
}

static void poll_events(struct weft__driver *driver)
{
    struct weft__epoll *epoll = epoll_of(driver);

    if (epoll->has_waited)
        epoll->has_waited = false;
    else if (weft__load(&epoll->watched, RELAXED) > 0 || weft__load(&epoll->is_embedded, RELAXED))
        epoll->found = harvest(epoll, epoll->events, 0);
    else
        return;
    dispatch(epoll->events, epoll->found);
}

static int wait_for_at_most(struct weft__epoll *epoll, int64_t duration)
{
    struct timespec timeout = weft__timespec(duration > 0 ? duration : 0);

    weft__count_system_call(&epoll->base);
    if (epoll->is_precise) {
        struct {
            int64_t seconds, nanoseconds;
        } wide = {timeout.tv_sec, timeout.tv_nsec};
        long found = syscall(SYS_epoll_pwait2, epoll->descriptor, epoll->events, EVENT_BATCH, &wide,
                             NULL, 0);

        epoll->is_precise = found >= 0 || errno == EINTR;
        return (int)found;
    }
    /* epoll_wait counts in milliseconds. */
    if (ppoll(&(struct pollfd){epoll->descriptor, POLLIN, 0}, 1, &timeout, NULL) <= 0)
        return 0;
    return harvest(epoll, epoll->events, 0);
}

static void wait_for_events(struct weft__driver *driver, int64_t deadline)
{
    struct weft__epoll *epoll = epoll_of(driver);

    if (epoll->has_waited && epoll->found > 0)
        return;
    epoll->found = deadline == WEFT__NEVER ? harvest(epoll, epoll->events, -1)
                                           : wait_for_at_most(epoll, deadline - weft__clock());
    epoll->has_waited = true;
}

static void rescue(struct weft__driver *driver)
{
    struct epoll_event events[EVENT_BATCH];

    /* The owner may be back, and about to wait for the ring that was taken from it. */
    if (dispatch(events, harvest(epoll_of(driver), events, 0)))
        weft__io_driver_interrupt(driver);
}

static void evict(struct weft__handle *handle, void *epoll)
{
    if (handle->poller == epoll) {
        deregister(handle);
        weft__handle_signal(handle, POLLIN | POLLOUT);
    }
    weft__unlock(&handle->lock);
}

static void evacuate(struct weft__driver *driver)
{
    struct weft__epoll *epoll = epoll_of(driver);

    weft__handle_walk(epoll->base.backend, evict, epoll);
}

struct search {
    const struct weft__epoll *epoll;
    bool has_found;
};

static void look_for_sleeper(struct weft__handle *handle, void *context)
{
    struct search *search = context;

    search->has_found |= handle->poller == search->epoll && weft__handle_has_sleeper(handle);
    weft__unlock(&handle->lock);
}

static bool has_operations(struct weft__driver *driver)
{
    struct search search = {epoll_of(driver), false};

    if (weft__load(&search.epoll->watched, RELAXED) > 0)
        weft__handle_walk(search.epoll->base.backend, look_for_sleeper, &search);
    return search.has_found;
}

static int descriptor(struct weft__driver *driver)
{
    weft__store(&epoll_of(driver)->is_embedded, true, RELAXED);
    return epoll_of(driver)->descriptor;
}

static void destroy(struct weft__driver *driver)
{
    if (epoll_of(driver)->descriptor >= 0)
        close(epoll_of(driver)->descriptor);
    weft__io_driver_destroy(weft__io_driver_of(driver));
}

static const struct weft__driver_methods methods = {
    .poll = poll_events,
    .wait = wait_for_events,
    .interrupt = weft__io_driver_interrupt,
    .rescue = rescue,
    .evacuate = evacuate,
    .has_operations = has_operations,
    .descriptor = descriptor,
    .destroy = destroy,
};

int weft__epoll_create(struct weft__backend *backend, struct weft__driver **driver)
{
    struct epoll_event ring = {.events = EPOLLIN | EPOLLET, .data.u64 = DOORBELL};
    struct weft__io_driver *base;
    int status = weft__io_driver_create(backend, &methods, sizeof(struct weft__epoll), &base);

    if (status < 0)
        return status;

    struct weft__epoll *epoll = epoll_of(&base->driver);
    epoll->is_precise = weft__backend_has(backend, WEFT__PRECISE_EPOLL);
    if ((epoll->descriptor = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
        epoll_ctl(epoll->descriptor, EPOLL_CTL_ADD, base->doorbell, &ring) < 0) {
        status = -errno;
        destroy(&base->driver);
        return status;
    }
    *driver = &base->driver;
    return 0;
}
