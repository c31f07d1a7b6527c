/* All that a worker asks of its I/O driver. The io folder implements it.
 *
 * A driver completes an operation by firing its wakeup. It belongs to one worker slot and lasts as
 * long as the runtime, so a stale pointer to it is safe; threads come and go between `evacuate`s.
 */
#pragma once

#include "base/counter.h"

struct weft__driver {
    const struct weft__driver_methods *methods;
    WEFT__ATOMIC(uint64_t) system_calls;
};

struct weft__driver_methods {
    /* Owner. Submits what is queued and completes what is ready, without blocking. Makes no system
     * call if there is nothing to do. */
    void (*poll)(struct weft__driver *driver);

    /* Owner. Submits what is queued, then blocks until something is ready, `interrupt` is called or
     * `deadline` passes on the real clock. It may return early. It fires no wakeup and frees no
     * pooled memory, since the worker is parked: the next `poll` completes what it found. */
    void (*wait)(struct weft__driver *driver, int64_t deadline);

    /* Any thread. Ends the current or next `wait`, and makes `descriptor` readable until the next
     * `poll` or `wait`. Never fails. */
    void (*interrupt)(struct weft__driver *driver);

    /* The monitor, while the owner is stuck in a task. Does `poll`'s work in its place. It never
     * blocks, and the owner may return at any moment. */
    void (*rescue)(struct weft__driver *driver);

    /* Owner, as its thread leaves. Afterwards no operation depends on this driver or this thread:
     * each has completed, or its task has been woken to start it again elsewhere. */
    void (*evacuate)(struct weft__driver *driver);

    /* Owner. Says whether any task waits for an operation here. */
    bool (*has_operations)(struct weft__driver *driver);

    /* Gives a descriptor that is readable when `poll` has work, after a `poll` has submitted. */
    int (*descriptor)(struct weft__driver *driver);

    /* After every worker has stopped. */
    void (*destroy)(struct weft__driver *driver);
};

struct weft__driver_factory {
    /* Runs on the worker's own thread, once for each slot, so the memory that it touches first is
     * on that worker's node. Returns 0 or a negative errno. */
    int (*create)(struct weft__driver_factory *factory, struct weft__driver **driver);
};
