/* An epoll set, with a doorbell that ends a wait on it. Any thread may call these. */
#pragma once

#include "base/atomics.h"

#include <sys/epoll.h>

/* Taking more events at once would save few system calls, and the last receives of the batch would
 * push the first buffers out of the processor's cache. */
#define WEFT__MOST_EVENTS 64

struct weft__poller {
    int set;
    int doorbell;                     /* an eventfd that is never read: each write is an edge */
    WEFT__ATOMIC(bool) lacks_precise; /* the kernel has refused epoll_pwait2 */
};

/* The doorbell's event has a NULL `data.ptr`. */
struct weft__events {
    int count;
    struct epoll_event list[WEFT__MOST_EVENTS];
};

/* Returns 0, or a negative errno with nothing left open. */
int weft__poller_open(struct weft__poller *poller);
void weft__poller_close(const struct weft__poller *poller);

void weft__poller_wake(const struct weft__poller *poller);

/* Changes the events for which a descriptor is registered from `old_mask` to `mask`, either of
 * which may be 0. If the descriptor is already ready, the set then reports an event for it. Returns
 * 0 or a negative errno. */
int weft__poller_register(const struct weft__poller *poller, int descriptor, uint32_t old_mask,
                          uint32_t mask, void *tag);

/* Takes up to `most` pending events, without waiting. */
void weft__poller_poll(const struct weft__poller *poller, struct weft__events *events,
                       unsigned most);

/* Waits for an event until `deadline`, and takes those that are pending. It may return early. */
void weft__poller_wait(struct weft__poller *poller, struct weft__events *events, int64_t deadline);
