/* What the monitor may do to a worker's thread: read its CPU time and state, and restrict its CPUs.
 *
 * Long polls should give way to short ones. Lowering the thread's priority would do that, but an
 * unprivileged process can never raise it again, and replacing the thread would break the promises
 * made to pinned tasks and hooks. So the monitor confines the thread: it narrows its affinity mask,
 * which can be undone. */
#pragma once

#include "base/lock.h"
#include "base/thread.h"

struct weft__thread_control {
    struct weft__lock lock; /* guards the rest, so that nobody uses a thread that has ended */
    bool is_attached;
    WEFT__ATOMIC(bool) is_confined;
    struct weft__thread_identity thread;
    struct weft__cpu_list own_cpus; /* what the thread had before it was confined */
};

/* The worker's thread calls these when it starts, and before it ends. */
void weft__control_attach(struct weft__thread_control *control);
void weft__control_detach(struct weft__thread_control *control);

/* The monitor. Without a thread, these return 0 and WEFT__THREAD_UNKNOWN. */
int64_t weft__control_cpu_time(struct weft__thread_control *control);
enum weft__thread_state weft__control_state(struct weft__thread_control *control);

/* The monitor. Keeps the thread off the reserved CPUs, which are the topology's first `reserve`,
 * unless it has no others. */
void weft__control_confine(struct weft__thread_control *control,
                           const struct weft__topology *topology, unsigned reserve);

/* The monitor. Moves a runnable thread to one of the reserved CPUs, and leaves its mask as it
 * was. */
void weft__control_move_to_reserved(struct weft__thread_control *control,
                                    const struct weft__topology *topology, unsigned reserve);

void weft__control_release_slowly(struct weft__thread_control *control);

/* Any thread. Restores the mask of a confined thread. The worker may miss a confinement that is
 * just beginning, and then the monitor's next scan undoes it. */
static inline void weft__control_release(struct weft__thread_control *control)
{
    if (weft__unlikely(weft__load(&control->is_confined, RELAXED)))
        weft__control_release_slowly(control);
}
