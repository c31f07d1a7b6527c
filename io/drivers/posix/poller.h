/* An epoll set, with a doorbell that ends a wait on it. Any thread may call these. */
#pragma once

#include "base/atomics.h"

#include <sys/epoll.h>

/* A longer harvest would save few system calls, and push its first buffers out of the cache. */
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

/* Changes what is watched of a descriptor from `old_mask` to `mask`, either of which may be 0.
 * Afterwards the set reports what is ready already. Returns 0 or a negative errno. */
int weft__poller_watch(const struct weft__poller *poller, int descriptor, uint32_t old_mask,
                       uint32_t mask, void *tag);

/* Takes up to `most` of the events that are there. */
void weft__poller_poll(const struct weft__poller *poller, struct weft__events *events,
                       unsigned most);

/* Takes the events that are there, after waiting for one until `deadline`. It may return early. */
void weft__poller_wait(struct weft__poller *poller, struct weft__events *events, int64_t deadline);
