/* A scope's state.
 *
 * Its owner, its children and any canceller share it under `lock`. A scope with a limit, or with
 * results, has one count or one queue by its nature. Any other splits into stripes once many
 * workers use it, and then lists each new child in the stripe of the worker that it starts on. A
 * child touches the scope itself only if it is the first to enter its stripe or the last to leave.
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

struct weft__scope_waiter {
    struct weft__list link;  /* unlinked when it is woken */
    struct weft__task *task; /* NULL until it first waits */
    enum weft__scope_condition condition;
};

/* Children that are running. The scope's own roster is under the scope's lock. */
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
    bool has_unknown_options;                          /* so it takes no child */
    WEFT__ATOMIC(struct weft__scope_stripe *) stripes; /* set once, under the lock */

    /* The owning task's. The region is on no strand: it lies between the region that opened the
     * scope and the children's roots, and carries the scope's own deadline. */
    struct weft_scope *next_open, **opened_from;
    struct weft__link_slot slot;
    struct weft__timed_region timed;
    struct weft__region_link link;
    struct weft__observer observer;

    struct weft__lock lock;
    WEFT__ATOMIC(uint32_t) busy_stripes; /* raised under a stripe's lock, lowered under this one */
    struct weft__child_set running;
    struct weft__list queued, finished; /* children */
    size_t running_count, child_count;  /* leaving out the stripes' */
    int join_status;                    /* what a join gives */
    struct weft__list waiters[WEFT__SCOPE_CONDITIONS];
    struct weft__scope_waiter closer;
    struct weft__contention contention;
    void *stripe_memory;
};

/* In a task. Creates a child that the caller must give a home and pass to weft__scope_admit. */
int weft__scope_create_child(struct weft_scope *scope, struct weft__task_plan *plan,
                             struct weft__task **child);
void weft__scope_admit(struct weft_scope *scope, struct weft__task *child);

/* The rest are called under the lock. */

bool weft__scope_satisfies(const struct weft_scope *scope, enum weft__scope_condition condition);

/* Wakes those who can now go on. Room or a result may be enough for only one, so only the first who
 * waits for each is woken. A woken waiter calls this again as it leaves, however that is. */
void weft__scope_wake_waiters(struct weft_scope *scope);

/* Cancels the children. The caller unlocks, and then passes the result to weft__observers_notify.
 */
struct weft__observer *weft__scope_cancel_locked(struct weft_scope *scope, int error,
                                                 struct weft__observer *pending);

/* On a worker. Does nothing without memory, or if the scope cannot have stripes. */
void weft__scope_split(struct weft_scope *scope);

static inline struct weft__task *weft__scope_child(struct weft__list *link)
{
    return (struct weft__task *)(void *)WEFT__CONTAINER(link, struct weft__membership, link) - 1;
}
