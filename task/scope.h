/* A scope's state. Its owner, its children and any canceller share it under `lock`. */
#pragma once

#include "task/create.h"
#include "task/scheduler.h"

#include <weft/scope.h>

enum weft__scope_condition {
    WEFT__SCOPE_EMPTY,
    WEFT__SCOPE_RESULT_READY,
    WEFT__SCOPE_HAS_ROOM
};

struct weft__scope_waiter {
    struct weft__list link; /* unlinked when it is woken */
    struct weft__task *task;
    enum weft__scope_condition condition;
};

struct weft_scope {
    /* Constant. */
    weft_scope_options options;
    weft__frame *owner_frame;
    unsigned site; /* tells apart the scopes of one function */
    bool keeps_results;
    bool opened_in_cleanup;
    bool has_unknown_options; /* from a newer header, so it takes no child */

    /* The owning task's. The region is on no strand: it only carries the deadline. */
    struct weft_scope *next_open;
    struct weft__timed_region timed;

    struct weft__lock lock;
    struct weft__list running, queued, finished; /* children */
    struct weft__list waiters;
    struct weft__scope_waiter closer;
    size_t running_count, child_count;
    int cancel_error; /* what the children are cancelled with, or 0 */
    int outcome;      /* what a join gives */
};

/* In a task. Creates a child that the caller must give a home and pass to weft__scope_admit. */
int weft__scope_create_child(struct weft_scope *scope, struct weft__task_plan *plan,
                             struct weft__task **child);
void weft__scope_admit(struct weft_scope *scope, struct weft__task *child);

/* Under the lock. */
bool weft__scope_satisfies(const struct weft_scope *scope, enum weft__scope_condition condition);

static inline struct weft__task *weft__scope_child(struct weft__list *link)
{
    return (struct weft__task *)(void *)WEFT__CONTAINER(link, struct weft__membership, link) - 1;
}
