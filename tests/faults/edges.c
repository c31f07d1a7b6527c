/* Following which epoll sets watch a descriptor, so that they can be made to report it again. */
#include "faults/edges.h"

#include "faults/wrap.h"

#include <sched.h>
#include <sys/epoll.h>

enum {
    MOST_DESCRIPTORS = 256,
    SIDES = 2
};

/* Each side of a handle may be in another worker's set. */
static struct watches {
    atomic_bool is_locked;
    struct watch {
        atomic_int set;
        atomic_uint events; /* 0 if no set has this side */
        atomic_ullong name;
    } sides[SIDES];
} watched[MOST_DESCRIPTORS];

#define GET(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define PUT(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

/* Without the lock, raise_edge could put back a mask that the library has just changed. It orders
 * by fences, which ThreadSanitizer does not see, so it hides none of the library's races. */
static struct watches *lock_watches(int descriptor)
{
    CHECK(descriptor >= 0 && descriptor < MOST_DESCRIPTORS);
    while (atomic_exchange_explicit(&watched[descriptor].is_locked, true, memory_order_relaxed))
        sched_yield();
    atomic_thread_fence(memory_order_acquire);
    return &watched[descriptor];
}

static void unlock_watches(struct watches *watches)
{
    atomic_thread_fence(memory_order_release);
    PUT(watches->is_locked, false);
}

static void note_change(struct watches *watches, int set, struct epoll_event event)
{
    for (int side = 0; side < SIDES; side++) {
        struct watch *watch = &watches->sides[side];

        if (event.events & (side == 0 ? EPOLLIN : EPOLLOUT)) {
            PUT(watch->set, set);
            PUT(watch->events, event.events);
            PUT(watch->name, event.data.u64);
        } else if (GET(watch->set) == set) {
            PUT(watch->events, 0);
        }
    }
}

SITE(epoll_ctl, .reported = {EINVAL, ELOOP, ENOMEM, ENOSPC, EPERM}, .lasting = ENOSPC,
     .left_out = "EEXIST ENOENT: the answers that a descriptor is or is not in the set");

WRAPPER(int, epoll_ctl, (int set, int action, int descriptor, struct epoll_event *event))
{
    if (FAILS(&epoll_ctl_site))
        return -1;

    struct watches *watches = lock_watches(descriptor);
    int result = REAL(epoll_ctl)(set, action, descriptor, event);

    if (result == 0)
        note_change(watches, set, action == EPOLL_CTL_DEL ? (struct epoll_event){0} : *event);
    unlock_watches(watches);
    return result;
}

/* A watch may be one of a file that has been closed since, which the kernel then refuses. */
void raise_edge(int descriptor)
{
    /* A request on a path has no descriptor. */
    if (descriptor < 0)
        return;

    struct watches *watches = lock_watches(descriptor);
    int inner_set = -1;

    for (struct watch *watch = watches->sides; watch < watches->sides + SIDES; watch++) {
        struct epoll_event event = {GET(watch->events), {.u64 = GET(watch->name)}};

        if (event.events &&
            REAL(epoll_ctl)(GET(watch->set), EPOLL_CTL_MOD, descriptor, &event) == 0 &&
            !(event.events & EPOLLET))
            inner_set = GET(watch->set);
    }
    unlock_watches(watches);
    /* A subscription to signals is a level-triggered set, which a worker's set watches. */
    raise_edge(inner_set);
}
