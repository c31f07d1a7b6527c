/* When a ring is entered: by a poll, a wait, a rescue or an evacuation. */
#include "io/uring/driver.h"

#include "io/uring/ring.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAUSE_AFTER_REFUSAL WEFT_MS(1)
#define LONGEST_NUDGE WEFT_US(100)

enum entrant {
    OWNER,
    MONITOR
};

static struct weft__uring *ring_of(struct weft__driver *driver)
{
    return WEFT__CONTAINER(driver, struct weft__uring, base.driver);
}

static void prepare_listening(struct weft__operation *operation, struct io_uring_sqe *sqe)
{
    io_uring_prep_poll_multishot(sqe, operation->ring->base.doorbell, POLLIN);
}

static enum weft__repetition hear_doorbell(struct weft__operation *operation, int result,
                                           bool is_last)
{
    (void)result;
    operation->ring->was_rung = true;
    operation->ring->is_listening = !is_last;
    return WEFT__KEEP_GOING;
}

static const struct weft__operation_kind listening = {.prepare = prepare_listening,
                                                      .repeat = hear_doorbell};

static void listen_for_doorbell(struct weft__uring *ring)
{
    if (weft__unlikely(!ring->is_listening)) {
        ring->is_listening = true;
        ring->listening.kind = &listening;
        weft__uring_submit_locked(ring, &ring->listening);
    }
}

static bool has_flag(const struct weft__uring *ring, unsigned flags)
{
    return weft__load(ring->queues.sq.kflags, RELAXED) & flags;
}

/* Without the lock. Gives how many entries the kernel took, or a negative errno. */
static int enter(struct weft__uring *ring, unsigned to_submit, unsigned to_wait, int64_t deadline)
{
    struct __kernel_timespec timeout;
    struct io_uring_getevents_arg argument = {0};

    if (deadline != WEFT__NEVER) {
        int64_t left = deadline - weft__clock();
        struct timespec span = weft__timespec(left > 0 ? left : 0);

        timeout = (struct __kernel_timespec){span.tv_sec, span.tv_nsec};
        argument.ts = (uintptr_t)&timeout;
    }
    weft__count_system_call(&ring->base);
    return weft__system_status((int)syscall(SYS_io_uring_enter, ring->queues.ring_fd, to_submit,
                                            to_wait, IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG,
                                            &argument, sizeof argument));
}

/* With the lock held. Stops early if the kernel refuses, and leaves the rest for the next time. */
static void drive(struct weft__uring *ring, enum entrant entrant)
{
    bool goes_on = true;

    for (unsigned pending = weft__uring_flush(ring); goes_on;) {
        if (pending > 0 || has_flag(ring, IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW)) {
            weft__unlock(&ring->lock);
            goes_on = enter(ring, pending, 0, WEFT__NEVER) >= (pending > 0);
            weft__lock(&ring->lock);
        }
        /* The owner may have come back just now, and would sleep through what is taken here. */
        if (entrant == MONITOR && ring->is_waiting)
            break;
        weft__uring_reap(ring);
        pending = weft__uring_flush(ring);
        goes_on &= pending > 0 || has_flag(ring, IORING_SQ_CQ_OVERFLOW);
    }
    /* They go with the next poll, since asking again at once could be a spin. */
    if (weft__unlikely(ring->has_missed) && weft__uring_cancel_again(ring))
        weft__io_driver_interrupt(&ring->base.driver);
}

static void get_ready(struct weft__uring *ring)
{
    ring->has_company = false;
    weft__uring_pull_regions(ring);
    weft__buffer_ring_restock(&ring->receive_buffers);
    listen_for_doorbell(ring);
}

static void poll_ring(struct weft__driver *driver)
{
    struct weft__uring *ring = ring_of(driver);

    weft__lock(&ring->lock);
    ring->is_waiting = false;
    get_ready(ring);
    drive(ring, OWNER);
    /* A host loop waits on the ring next, with no `wait` to notice that it has gone deaf. */
    if (weft__unlikely(!ring->is_listening)) {
        listen_for_doorbell(ring);
        drive(ring, OWNER);
    }
    ring->was_rung = false;
    weft__unlock(&ring->lock);
}

static void block(struct weft__uring *ring, unsigned pending, int64_t deadline)
{
    int result = enter(ring, pending, 1, deadline);

    /* The kernel is short of memory, and asking again at once would be a spin. */
    if (weft__unlikely(result < 0 && result != -EINTR && result != -ETIME)) {
        struct timespec pause = weft__timespec(PAUSE_AFTER_REFUSAL);

        ppoll(&(struct pollfd){ring->queues.ring_fd, POLLIN, 0}, 1, &pause, NULL);
    }
}

static void wait_for_ring(struct weft__driver *driver, int64_t deadline)
{
    struct weft__uring *ring = ring_of(driver);

    weft__lock(&ring->lock);
    get_ready(ring);

    unsigned pending = weft__uring_flush(ring);
    /* The monitor may have heard the doorbell in the owner's place. */
    bool was_rung = ring->was_rung, has_more = weft__uring_has_overflow(ring);
    ring->was_rung = false;
    ring->is_waiting = true;
    weft__unlock(&ring->lock);
    if (!was_rung)
        block(ring, pending, has_more ? 0 : deadline);
}

/* Completions wait for the submitting thread to pass through the kernel, which a spinning one does
 * only at a timer tick. A membarrier interrupts it now. Only a speed-up. */
static void nudge(struct weft__uring *ring)
{
    if (!ring->base.backend->can_nudge || !has_flag(ring, IORING_SQ_TASKRUN))
        return;
    weft__count_system_call(&ring->base);
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) < 0)
        return;
    /* The owner may be waiting for this very processor. */
    if (weft__is_crowded(ring->base.backend->registry))
        return;
    for (int64_t until = weft__clock_after(LONGEST_NUDGE);
         has_flag(ring, IORING_SQ_TASKRUN) && weft__clock() < until;)
        weft__spin_hint();
}

static void rescue(struct weft__driver *driver)
{
    struct weft__uring *ring = ring_of(driver);

    nudge(ring);
    if (!weft__try_lock(&ring->lock))
        return;
    if (!ring->is_waiting)
        drive(ring, MONITOR);
    weft__unlock(&ring->lock);
}

static void evacuate(struct weft__driver *driver)
{
    struct weft__uring *ring = ring_of(driver);

    weft__lock(&ring->lock);
    ring->is_waiting = true; /* keeps the monitor away */
    weft__uring_cancel_all(ring);
    for (drive(ring, OWNER);
         !weft__list_is_empty(&ring->in_flight) || weft__uring_has_overflow(ring);
         drive(ring, OWNER)) {
        unsigned pending = weft__uring_flush(ring);

        weft__unlock(&ring->lock);
        block(ring, pending, weft__clock_after(WEFT_MS(10)));
        weft__lock(&ring->lock);
    }
    weft__unlock(&ring->lock);
}

static bool has_operations(struct weft__driver *driver)
{
    struct weft__uring *ring = ring_of(driver);

    weft__lock(&ring->lock);
    bool has_some = ring->awaited > 0;
    WEFT__LIST_EACH(link, &ring->in_flight) {
        struct weft__handle *handle =
            WEFT__CONTAINER(link, struct weft__operation, on_ring)->handle;

        if (has_some)
            break;
        if (handle) {
            weft__lock(&handle->lock);
            has_some = weft__handle_has_sleeper(handle);
            weft__unlock(&handle->lock);
        }
    }
    weft__unlock(&ring->lock);
    return has_some;
}

static int descriptor(struct weft__driver *driver)
{
    return ring_of(driver)->queues.ring_fd;
}

static void destroy(struct weft__driver *driver)
{
    struct weft__uring *ring = ring_of(driver);

    io_uring_queue_exit(&ring->queues);
    weft__buffer_ring_destroy(&ring->receive_buffers);
    weft__io_driver_destroy(&ring->base);
}

const struct weft__driver_methods weft__uring_methods = {
    .poll = poll_ring,
    .wait = wait_for_ring,
    .interrupt = weft__io_driver_interrupt,
    .rescue = rescue,
    .evacuate = evacuate,
    .has_operations = has_operations,
    .descriptor = descriptor,
    .destroy = destroy,
};
