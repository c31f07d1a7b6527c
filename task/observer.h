/* Carrying a cancellation inwards on the canceller's thread, so that it arrives even while the
 * cancelled task is not running.
 *
 * A live region's state word is the head of a list of observers. An observer is a linked inner
 * region, a scope, or an awaited child. Only the region's task adds and removes observers, and any
 * thread may cancel. No lock guards the list.
 *
 * To cancel:
 *
 * 1. The canceller replaces the list with the error, in one atomic operation. So only one thread
 *    ever walks a list.
 * 2. It cancels the task's linked inner regions in the same way, and takes their lists too. The
 *    scopes and awaited children that it meets go on a `pending` list of its own.
 * 3. It cancels the child tasks of each pending observer, which may add more to `pending`. So a
 *    tree of any depth needs no recursion.
 * 4. It marks each observer as RELEASED when it has finished with it.
 *
 * To remove an observer:
 *
 * 1. The task takes the whole list out of the state word. If a canceller has taken it first, the
 *    task blocks until the observer is RELEASED, as it would for a lock. So whatever an observer
 *    points to stays alive while a canceller uses it.
 * 2. The task removes the observer, and puts the rest of the list back.
 * 3. If the region was cancelled in between, the canceller found an empty list. The task then
 *    notifies the remaining observers itself. */
#pragma once

#include "task/task.h"

enum weft__observer_kind {
    WEFT__OBSERVER_LINK,
    WEFT__OBSERVER_SCOPE,
    WEFT__OBSERVER_CHILD,
};

struct weft__observer {
    struct weft__observer *next; /* only the thread that has the list touches this */
    WEFT__ATOMIC(uint32_t) state;
    int16_t error;  /* an awaited child's; written before CANCELLED is set */
    uint8_t kind;   /* constant */
    bool is_listed; /* only the region's task touches this */
};

/* The extra state of a linked region. The fields after `observer` are constant, and summarise the
 * whole chain outwards, including the regions of the task's ancestors. */
struct weft__region_link {
    struct weft__observer observer;
    struct weft__region *region;
    struct weft__timed_region *earliest;  /* the deadline that cancels the region first, or NULL */
    struct weft__binding_region *binding; /* the innermost, or NULL */
};

/* This lies directly before each region or nested strand that can be linked. */
struct WEFT__WORD_ALIGNED weft__link_slot {
    WEFT__ATOMIC(struct weft__region_link *) link;
};

/* A task that runs one call for a parent which waits for it, as in a fork, an offload or
 * weft_on_worker. It is cancelled with the region of the parent's await. The parent can start
 * observing before the task exists, which a fork needs because a thief creates the task. */
struct weft__awaited_child {
    struct weft__observer observer;
    struct weft__task *task; /* NULL until weft__awaited_child_attach */
};

/* The region's task only. Adds `observer` to a region that is linked or is the task's root. Gives
 * 0, or the region's error if it is cancelled already, in which case the observer is not added. */
int weft__observe(struct weft__region *region, struct weft__observer *observer,
                  enum weft__observer_kind kind);

/* The region's task only. Removes the observer if it was added. Afterwards no other thread touches
 * it. */
void weft__stop_observing(struct weft__context *here, struct weft__region *region,
                          struct weft__observer *observer);

/* Cheaper forms of those two, for a region that has no other observer. Call the first before any
 * other thread knows of the region, and the second once no thread can begin to cancel it. */
void weft__observe_alone(struct weft__region *region, struct weft__observer *observer,
                         enum weft__observer_kind kind);
void weft__stop_observing_alone(struct weft__region *region, struct weft__observer *observer);

/* The region's task only. Cancels a region with the error of its outer one, as a canceller would
 * have if the region had been linked in time. */
void weft__region_inherit(struct weft__region *region, int error);

/* Any thread. Cancels a task and its linked regions, but only adds their scopes and awaited
 * children to `*pending`. It takes no scope's lock, so the caller may hold one. */
void weft__task_cancel_shallow(struct weft__task *task, int error, struct weft__observer **pending);

/* Any thread that holds no scope's lock. Passes the error to the `pending` observers, and to all
 * that observe them. */
void weft__observers_notify(struct weft__observer *pending, int error);

/* Cancels the children of the scope that `observer` belongs to, with weft__task_cancel_shallow.
 * scope.c defines this. */
void weft__scope_on_cancel(struct weft__observer *observer, int error,
                           struct weft__observer **pending);

/* The parent only. Makes `child` observe `region`, which must be linked or be the task's root. If
 * `region` is NULL, no cancellation reaches the child this way. */
void weft__awaited_child_init(struct weft__awaited_child *child, struct weft__region *region);

/* Any thread. Gives `child` its task, and cancels the task if the region has been cancelled. Call
 * it before the task is queued, and before the parent stops observing. */
void weft__awaited_child_attach(struct weft__awaited_child *child, struct weft__task *task);
