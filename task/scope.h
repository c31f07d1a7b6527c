/* A scope is a set of child tasks that cannot outlive the frame that opened it, which is called its
 * owner.
 *
 * 1. The owner opens the scope, which observes the owner's current region (scope.c).
 * 2. A spawn adds a child to the `running` set. If the scope is at its limit, the child waits in
 *    `queued` instead (scope_child.c).
 * 3. A child that ends leaves its set, starts the first queued child, and wakes the waiters whose
 *    condition now holds. If the scope keeps results, the child moves to `finished`.
 * 4. A canceller records the error in each set and cancels the children. A child that is added
 *    later finds the error there, and starts cancelled.
 * 5. On its way out the owner closes the scope. It waits until the scope is empty, even if it is
 *    cancelled, and then frees it.
 *
 * The owner, the children and cancellers share the scope under `lock`. If many workers contend for
 * that lock, the scope splits into stripes (contention.h). Each stripe is a set with a lock of its
 * own, and a new child joins the stripe of the worker that it starts on. A child then touches the
 * scope itself only if it is the first to enter its stripe or the last to leave. A scope with a
 * limit or with results needs one count or one queue, so it never splits.
 *
 * The scope's lock is taken before a stripe's. No thread holds the locks of two scopes. */
#pragma once

#include "task/contention.h"
#include "task/create.h"
#include "task/region_chain.h"

#include <weft/scope.h>

enum weft__scope_condition {
    WEFT__SCOPE_EMPTY,
    WEFT__SCOPE_RESULT_READY,
    WEFT__SCOPE_HAS_ROOM,
    WEFT__SCOPE_CONDITIONS
};

/* A task that waits for a condition. The scope's lock guards it. */
struct weft__scope_waiter {
    struct weft__list link;  /* unlinked when it is woken */
    struct weft__task *task; /* NULL until it first waits */
    enum weft__scope_condition condition;
};

/* A set of running children. The scope's lock guards the scope's own set, and a stripe's lock
 * guards the stripe's. */
struct weft__child_set {
    struct weft_scope *scope; /* constant */
    struct weft__list children;
    int cancel_error; /* what the children are cancelled with, or 0 */
};

struct weft__scope_stripe {
    _Alignas(WEFT__CACHE_LINE) struct weft__child_set set;
    struct weft__lock lock;
};

struct weft_scope {
    /* Constant. */
    weft_scope_options options;
    weft__frame *owner_frame;
    unsigned call_site; /* tells apart the scopes of one function */
    bool keeps_results;
    bool has_unknown_options;                          /* if so, every spawn gives -EINVAL */
    WEFT__ATOMIC(struct weft__scope_stripe *) stripes; /* set once, under the lock */

    /* Only the owner's task touches these. The region is on no strand: it lies between the region
     * that opened the scope and the children's roots, and carries the scope's own deadline. */
    struct weft_scope *next_open, **opened_from;
    struct weft__link_slot slot;
    struct weft__timed_region timed;
    struct weft__region_link link;
    struct weft__observer observer;

    struct weft__lock lock;
    /* How many stripes have children: raised under a stripe's lock, and lowered under the
     * scope's. */
    WEFT__ATOMIC(uint32_t) busy_stripes;
    struct weft__child_set running;
    struct weft__list queued, finished; /* children */
    size_t running_count, child_count;  /* these leave out the children in stripes */
    int join_status;                    /* the first error, which a join gives */
    struct weft__list waiters[WEFT__SCOPE_CONDITIONS];
    struct weft__scope_waiter closer;
    struct weft__contention contention;
    void *stripe_memory;
};

/* In a task. Creates a child that the caller must give a home and pass to weft__scope_admit. */
int weft__scope_create_child(struct weft_scope *scope, struct weft__task_plan *plan,
                             struct weft__task **child);
void weft__scope_admit(struct weft_scope *scope, struct weft__task *child);

/* The caller of each function below holds the scope's lock. */

bool weft__scope_satisfies(const struct weft_scope *scope, enum weft__scope_condition condition);

/* Wakes the waiters whose condition holds. Free room or a result may be enough for only one waiter,
 * so only the first is woken. That waiter calls this again when it stops waiting, for whatever
 * reason, and so wakes the next. */
void weft__scope_wake_waiters(struct weft_scope *scope);

/* Cancels the children, and gives `pending` with their observers added. The caller unlocks, and
 * then passes that list to weft__observers_notify. */
struct weft__observer *weft__scope_cancel_locked(struct weft_scope *scope, int error,
                                                 struct weft__observer *pending);

/* On a worker. Splits the scope into stripes. Does nothing if memory runs out, or if the scope
 * cannot have stripes. */
void weft__scope_split(struct weft_scope *scope);

static inline struct weft__task *weft__scope_child(struct weft__list *link)
{
    return (struct weft__task *)(void *)WEFT__CONTAINER(link, struct weft__membership, link) - 1;
}
