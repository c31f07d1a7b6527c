/* Carrying a cancellation inwards, on the canceller's thread, so that it needs no task to run.
 *
 * A region's state word holds a list of observers. An observer is a linked inner region, a scope,
 * or a ward, which is a child task that an await waits for. The atomic step that cancels a region
 * also takes its list, so each list is walked once, by one thread, with no lock. That thread keeps
 * the observers that it finds on its way in a list of its own, so a tree of any depth needs no
 * stack.
 *
 * Only the region's task adds and removes observers. To remove one it takes the list, edits it and
 * puts it back. If the region was cancelled meanwhile, the canceller found no list, so the task
 * tells the observers itself. If the canceller has the list already, the task waits until it has
 * released this observer, as it would wait for a lock. So an observer keeps alive what it names. */
#pragma once

#include "task/task.h"

enum weft__observer_kind {
    WEFT__OBSERVER_LINK,
    WEFT__OBSERVER_SCOPE,
    WEFT__OBSERVER_CHILD,
};

struct weft__observer {
    struct weft__observer *next; /* belongs to whoever has the list */
    WEFT__ATOMIC(uint32_t) state;
    int16_t error;  /* a ward's, written before it is marked as cancelled */
    uint8_t kind;   /* constant */
    bool is_listed; /* the task's */
};

/* What a linked region has beside its struct weft__region. The rest is constant, and sums up the
 * whole chain outwards, into the task's ancestors. */
struct weft__region_link {
    struct weft__observer observer;
    struct weft__region *region;
    struct weft__timed_region *earliest;  /* the deadline that cancels the region first, or NULL */
    struct weft__binding_region *binding; /* the innermost, or NULL */
};

struct WEFT__WORD_ALIGNED weft__link_slot {
    WEFT__ATOMIC(struct weft__region_link *) link;
};

/* A child task that is cancelled with the region of the await that waits for it. */
struct weft__awaited_child {
    struct weft__observer observer;
    struct weft__task *task; /* NULL until it is adopted */
};

/* The task. Adds `observer` to a region that is linked or is the task's root. Gives 0, or the
 * region's error, in which case the observer will hear nothing. */
int weft__observe(struct weft__region *region, struct weft__observer *observer,
                  enum weft__observer_kind kind);

/* The task. Afterwards no other thread touches the observer. It need not have been listed. */
void weft__stop_observing(struct weft__context *here, struct weft__region *region,
                          struct weft__observer *observer);

/* The same two, with no atomic step, for a region that has no other observer. No other thread may
 * know of the region yet, or be able to cancel it any more. */
void weft__observe_alone(struct weft__region *region, struct weft__observer *observer,
                         enum weft__observer_kind kind);
void weft__stop_observing_alone(struct weft__region *region, struct weft__observer *observer);

/* The task. Cancels a region with the error of its outer one, as a canceller would have. */
void weft__region_inherit(struct weft__region *region, int error);

/* Any thread. Cancels a task, and adds to `*pending` the observers that are still to be told. It
 * takes no scope's lock, so the caller may hold one. */
void weft__task_cancel_shallow(struct weft__task *task, int error, struct weft__observer **pending);

/* Any thread that holds no scope's lock. Tells those observers, and all that observe them. */
void weft__observers_notify(struct weft__observer *pending, int error);

/* scope.c defines this. It cancels the children with weft__task_cancel_shallow. */
void weft__scope_on_cancel(struct weft__observer *observer, int error,
                           struct weft__observer **pending);

/* The awaiting task. A ward of NULL hears nothing. Any other region is as for weft__observe. */
void weft__awaited_child_init(struct weft__awaited_child *child, struct weft__region *region);

/* Any thread, before the new task is queued, and before weft__stop_observing is called for the
 * ward. */
void weft__awaited_child_attach(struct weft__awaited_child *child, struct weft__task *task);
