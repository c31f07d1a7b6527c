/* A scope's life: opening, admitting and losing children, cancelling them, and closing. */
#include "task/scope.h"

#include "base/misuse.h"
#include "base/sized.h"
#include "task/await.h"

bool weft__scope_satisfies(const struct weft_scope *scope, enum weft__scope_condition condition)
{
    switch (condition) {
    case WEFT__SCOPE_RESULT_READY:
        return scope->child_count == 0 || !weft__list_is_empty(&scope->finished);
    case WEFT__SCOPE_HAS_ROOM:
        return scope->cancel_error || scope->child_count < scope->options.limit ||
               scope->options.limit == 0;
    default:
        return scope->child_count == 0;
    }
}

/* Waiters take the lock before they leave, so their tasks are alive here. */
static void wake_waiters(struct weft_scope *scope)
{
    WEFT__LIST_EACH(link, &scope->waiters) {
        struct weft__scope_waiter *waiter = WEFT__CONTAINER(link, struct weft__scope_waiter, link);

        if (weft__scope_satisfies(scope, waiter->condition)) {
            weft__list_remove(link);
            weft__task_wake(waiter->task);
        }
    }
}

static void cancel_locked(struct weft_scope *scope, int error)
{
    if (scope->cancel_error)
        return;
    scope->cancel_error = error;
    if (!scope->outcome && scope->child_count > 0)
        scope->outcome = error;
    WEFT__LIST_EACH(link, &scope->running)
        weft__task_cancel(weft__scope_child(link), error);
    WEFT__LIST_EACH(link, &scope->queued)
        weft__task_cancel(weft__scope_child(link), error);
    wake_waiters(scope);
}

static void cancel(struct weft_scope *scope, int error)
{
    weft__lock(&scope->lock);
    cancel_locked(scope, error);
    weft__unlock(&scope->lock);
}

void weft__scope_cancel(struct weft_scope *scope)
{
    cancel(scope, -ECANCELED);
}

/* Clean-up sections that began after the scope opened shield the owner, but not the children. */
static void hear_cancellation(struct weft_scope *scope)
{
    struct weft__region *around = scope->timed.region.outer;
    struct weft__region *cancelled = NULL;

    if (weft__load(&scope->timed.region.error, RELAXED))
        cancelled = &scope->timed.region;
    else if (scope->opened_in_cleanup)
        return;
    else if (weft__load(&around->error, ACQUIRE)) /* pairs with weft__region_cancel */
        cancelled = around;
    else if (around->role != WEFT__ROLE_BOUNDARY)
        cancelled = weft__region_find_cancelled(around->outer);
    if (cancelled)
        cancel(scope, weft__load(&cancelled->error, RELAXED));
}

void weft__scopes_interrupt(struct weft__task *task)
{
    for (struct weft_scope *scope = task->scopes; scope; scope = scope->next_open)
        hear_cancellation(scope);
}

static bool has_deadline(const struct weft_scope *scope)
{
    return scope->options.deadline != 0 && scope->options.deadline != WEFT_FOREVER;
}

struct weft_scope *weft__scope_open(weft__frame *owner, unsigned site, bool keep_results,
                                    const weft_scope_options *options, size_t size)
{
    struct weft__context *here = weft__here;
    struct weft__region *around = here->strand->region;
    struct weft_scope *scope = weft__allocate(here->heap, sizeof *scope);

    if (!scope) {
        here->bounce = WEFT__BOUNCE_ABANDON;
        return NULL;
    }
    *scope = (struct weft_scope){.owner_frame = owner,
                                 .site = site,
                                 .keeps_results = keep_results,
                                 .opened_in_cleanup = around->shields > 0,
                                 .next_open = here->task->scopes,
                                 .timed.region.outer = around};
    if (weft__copy_sized(&scope->options, sizeof scope->options, options, size) < 0) {
        scope->has_unknown_options = true;
        scope->outcome = scope->cancel_error = -EINVAL;
    }
    for (struct weft_scope *open = scope->next_open; open && open->owner_frame == owner;
         open = open->next_open) {
        if (open->site == site)
            weft__misuse("WEFT_SCOPE_OPEN", "it ran twice in one call; move the loop's body into "
                                            "an async function of its own");
    }
    weft__list_init(&scope->running);
    weft__list_init(&scope->queued);
    weft__list_init(&scope->finished);
    weft__list_init(&scope->waiters);
    weft__list_init(&scope->closer.link);
    here->task->scopes = scope;
    if (has_deadline(scope)) {
        scope->timed.timer.deadline = scope->options.deadline;
        weft__timer_start(here, &scope->timed.timer, true);
    }
    hear_cancellation(scope);
    return scope;
}

static void destroy(struct weft__context *here, struct weft_scope *scope)
{
    struct weft_scope **link = &here->task->scopes;

    while (*link != scope)
        link = &(*link)->next_open;
    *link = scope->next_open;
    if (has_deadline(scope))
        weft__timer_stop(&scope->timed.timer);
    for (struct weft__list *unclaimed; (unclaimed = weft__list_take(&scope->finished));) {
        weft__task_drop_result(weft__scope_child(unclaimed));
        weft__task_release(weft__scope_child(unclaimed));
    }
    weft__free(here->heap, scope, sizeof *scope);
}

/* It needs no frame, since nothing may keep the owner from waiting for its borrowers. */
bool weft__scope_close(struct weft_scope *scope)
{
    struct weft__context *here = weft__here;

    weft__lock(&scope->lock);
    if (scope->options.cancel_on_exit || (scope->owner_frame->cleanups & WEFT__FRAME_ABANDONED))
        cancel_locked(scope, -ECANCELED);

    bool is_empty = scope->child_count == 0;
    if (!is_empty && weft__list_is_empty(&scope->closer.link)) {
        scope->closer.task = here->task;
        weft__list_append(&scope->waiters, &scope->closer.link);
    }
    weft__unlock(&scope->lock);
    if (is_empty)
        destroy(here, scope);
    return is_empty;
}

int weft__scope_create_child(struct weft_scope *scope, struct weft__task_plan *plan,
                             struct weft__task **child)
{
    plan->flags |= WEFT__TASK_SCOPED;
    plan->inherits = scope->timed.region.outer;
    return weft__task_create(weft__here->host, plan, child);
}

void weft__scope_admit(struct weft_scope *scope, struct weft__task *child)
{
    struct weft__membership *membership = weft__task_membership(child);

    membership->scope = scope;
    weft__lock(&scope->lock);
    scope->child_count++;
    if (weft__unlikely(scope->cancel_error)) {
        weft__region_cancel(&child->strand.root, scope->cancel_error);
        if (!scope->outcome)
            scope->outcome = scope->cancel_error;
    }

    bool may_run = scope->options.limit == 0 || scope->running_count < scope->options.limit;
    scope->running_count += may_run;
    weft__list_append(may_run ? &scope->running : &scope->queued, &membership->link);
    weft__unlock(&scope->lock);
    if (may_run)
        weft__schedule_new(weft__here, child);
}

int weft__scope_spawn(struct weft_scope *scope, bool place, const weft__call *call,
                      const weft_spawn_options *options, size_t options_size)
{
    struct weft__context *here = weft__task_context();
    struct weft__task_plan plan = {.call = call,
                                   .flags = scope->options.pinned ? WEFT__TASK_PINNED : 0,
                                   .options = options,
                                   .options_size = options_size};
    struct weft__task *child;

    if (!here)
        return -EPERM;
    if (weft__unlikely(scope->has_unknown_options))
        return -EINVAL;

    int status = weft__scope_create_child(scope, &plan, &child);
    if (status == 0) {
        weft__schedule_assign(here, child, place);
        weft__scope_admit(scope, child);
    }
    return status;
}

static int error_of(const struct weft_scope *scope, struct weft__task *child)
{
    weft__frame *frame = child->first_frame;

    if (weft__task_is_abandoned(child))
        return -ENOMEM;
    if (!scope->options.cancel_on_error)
        return 0;

    int64_t value = weft__signed_result(frame->function, weft__frame_result(frame));
    return value >= 0 ? 0 : value < INT32_MIN ? INT32_MIN : (int)value;
}

void weft__scope_take_finished(struct weft__task *child)
{
    struct weft__membership *membership = weft__task_membership(child);
    struct weft_scope *scope = membership->scope;
    bool is_kept = scope->keeps_results;
    int error = error_of(scope, child);

    /* A destructor may still borrow from the owner. */
    if (!is_kept)
        weft__task_drop_result(child);

    weft__lock(&scope->lock);
    weft__list_remove(&membership->link);
    if (is_kept)
        weft__list_append(&scope->finished, &membership->link);
    scope->child_count--;
    if (error && !scope->outcome)
        scope->outcome = error;
    if (error && scope->options.cancel_on_error)
        cancel_locked(scope, -ECANCELED);

    struct weft__list *next = weft__list_take(&scope->queued);
    if (next)
        weft__list_append(&scope->running, next);
    else
        scope->running_count--;
    wake_waiters(scope);
    weft__unlock(&scope->lock);

    if (next)
        weft__schedule(weft__scope_child(next));
    if (!is_kept)
        weft__task_release(child);
}
