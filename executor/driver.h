/* All that a worker asks of its I/O driver. io/core/driver.h has what tasks ask of it.
 *
 * A driver completes an operation by firing its wakeup. It belongs to one worker slot and lasts as
 * long as the runtime, so a stale pointer to it is safe; threads come and go between
 * `hand_over`s. */
#pragma once

#include "base/counter.h"

#include <limits.h>

#define WEFT__ALL_EVENTS UINT_MAX

struct weft__driver {
    const struct weft__driver_methods *methods;
    WEFT__ATOMIC(uint64_t) system_calls;
};

struct weft__driver_methods {
    /* Owner. Does a bounded amount of the work that tasks have submitted, and completes what that
     * finishes. It never blocks, and makes no system call if there is nothing to do. */
    void (*flush)(struct weft__driver *driver);

    /* Owner. The same, but it also asks the system for up to `most` events, which is at least 1. */
    void (*poll)(struct weft__driver *driver, unsigned most);

    /* Owner. Blocks until `poll` has work, `interrupt` is called or `deadline` passes on the real
     * clock. It may return early. It fires no wakeup and frees no pooled memory, since the worker
     * is parked: the next `poll` completes what it found. */
    void (*wait)(struct weft__driver *driver, int64_t deadline);

    /* Any thread. Ends the current or next `wait`, and makes `descriptor` readable until the next
     * `poll` or `wait`. Never fails. */
    void (*interrupt)(struct weft__driver *driver);

    /* The monitor calls this while the owner is stuck in a task, in `flush` or in `poll`. It makes
     * progress on the owner's operations, but must not start any that only the monitor could
     * finish. The owner may resume at any moment. */
    void (*rescue)(struct weft__driver *driver);

    /* Owner, when its worker is retiring. Wakes a bounded number of the tasks that wait for
     * operations here, so that they start them again on another worker. It never blocks. If it
     * returns false, some operation still needs this thread, and the worker must go on polling and
     * ask again. */
    bool (*hand_over)(struct weft__driver *driver);

    /* Owner. Returns the instant from which `poll` has work even though `descriptor` is not
     * readable: 0 for now, or WEFT__NEVER. */
    int64_t (*next_event)(struct weft__driver *driver);

    /* Owner. Returns whether any task waits for an operation here. */
    bool (*has_operations)(struct weft__driver *driver);

    /* Returns a descriptor that is readable when the system has news for `poll`. */
    int (*descriptor)(struct weft__driver *driver);

    /* After every worker has stopped. */
    void (*destroy)(struct weft__driver *driver);
};

struct weft__driver_factory {
    /* Runs on the worker's own thread, once for each slot, so the memory that it touches first is
     * on that worker's node. Returns 0 or a negative errno. */
    int (*create)(struct weft__driver_factory *factory, struct weft__driver **driver);
};
