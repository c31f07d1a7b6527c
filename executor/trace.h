/* Recording a trace. Any thread may call these, unless they take a worker: then only its own. */
#pragma once

#include "executor/registry.h"

/* A trace that has stopped. Its events are in no order, and the caller frees them. */
struct weft__recording {
    struct weft__event *events;
    size_t count;
    int64_t whole_since; /* a full lane may have forgotten earlier events */
};

/* Returns 0, -EBUSY, -EINVAL or -ENOMEM. */
int weft__trace_begin(struct weft__registry *registry, size_t memory);

/* Returns 0 or -ESRCH. */
int weft__trace_end(struct weft__registry *registry, struct weft__recording *recording);

/* This is only a hint. Whether an event is recorded is decided under its lane's lock. */
static inline bool weft__is_tracing(const struct weft__registry *registry)
{
    return weft__unlikely(weft__load(&registry->is_tracing, RELAXED));
}

/* The task may be freed by the end of its poll. So the first of these copies what the event needs
 * beforehand, and the second records it. */
struct weft__event weft__trace_poll_begins(struct weft__worker *worker, struct weft__task *task);
void weft__trace_poll_ended(struct weft__worker *worker, struct weft__event *event);

/* The lane is the waker's number, or `slot_count` for any other thread. */
void weft__trace_wake(struct weft__registry *registry, unsigned lane, struct weft__task *task);
void weft__trace_steal(struct weft__worker *thief, const struct weft__worker *victim,
                       struct weft__task *task);
