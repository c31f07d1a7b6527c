/* What the monitor may do to a worker's thread: read its CPU time, and take processors from it.
 *
 * Without a privilege, a thread's priority can be lowered but never raised again, and replacing the
 * thread would break what pinned tasks and the hooks are promised. Narrowing its CPU mask can be
 * undone, so that is how a long poll makes room for short work. */
#pragma once

#include "base/lock.h"
#include "base/thread.h"

struct weft__steering {
    struct weft__lock lock; /* guards the rest, so that a thread is never steered after its end */
    bool is_attached;
    WEFT__ATOMIC(bool) is_confined;
    struct weft__thread_identity thread;
    struct weft__cpu_list own_cpus; /* what the thread had before it was confined */
};

/* The thread itself, as it takes the slot and before it ends. */
void weft__steering_attach(struct weft__steering *steering);
void weft__steering_detach(struct weft__steering *steering);

/* The monitor. Without a thread, these give 0 and WEFT__THREAD_UNKNOWN. */
int64_t weft__steering_cpu_time(struct weft__steering *steering);
enum weft__thread_state weft__steering_state(struct weft__steering *steering);

/* The monitor. Keeps the thread off the topology's first `reserve` CPUs, unless it has no others.
 */
void weft__steering_confine(struct weft__steering *steering, const struct weft__topology *topology,
                            unsigned reserve);

/* The monitor. If the thread waits for a processor elsewhere, moves it to one of those. */
void weft__steering_move_to_reserve(struct weft__steering *steering,
                                    const struct weft__topology *topology, unsigned reserve);

void weft__steering_release_slowly(struct weft__steering *steering);

/* Any thread. Gives the thread its CPUs back. If the worker misses a confinement that is just
 * beginning, the monitor's next look releases it. */
static inline void weft__steering_release(struct weft__steering *steering)
{
    if (weft__unlikely(weft__load(&steering->is_confined, RELAXED)))
        weft__steering_release_slowly(steering);
}
