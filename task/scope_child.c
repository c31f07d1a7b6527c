/* Adding a child to its scope, and removing it when it ends. */
#include "base/stripes.h"
#include "task/scope.h"
#include "task/workers.h"

/* `list` is the set's own list, or the scope's `queued` for a child that will join the set
 * later. */
static void add_child(struct weft__task *child, struct weft__child_set *set,
                      struct weft__list *list)
{
    struct weft__membership *membership = weft__task_membership(child);

    membership->set = set;
    weft__list_append(list, &membership->link);
    /* The child has not run, so its root has no observers to notify. */
    if (weft__unlikely(set->cancel_error))
        weft__region_set_cancelled(&child->strand.root, weft__state_for_error(set->cancel_error));
}

static void note_error(struct weft_scope *scope, int error)
{
    if (!scope->join_status)
        scope->join_status = error;
}

int weft__scope_create_child(struct weft_scope *scope, struct weft__task_plan *plan,
                             struct weft__task **child)
{
    plan->flags |= WEFT__TASK_SCOPED;
    plan->inherits = &scope->timed.region;

    int status = weft__task_create(weft__here->shared, plan, child);
    if (status == 0)
        (*child)->strand.root.location = WEFT__LOCATION_CHILD_TASK;
    return status;
}

static void admit_to_stripe(struct weft__scope_stripe *stripe, struct weft__task *child)
{
    struct weft_scope *scope = stripe->set.scope;

    weft__lock(&stripe->lock);
    /* The lock orders this before the stripe's last child lowers the count. */
    if (weft__list_is_empty(&stripe->set.children))
        weft__fetch_add(&scope->busy_stripes, 1, RELAXED);
    add_child(child, &stripe->set, &stripe->set.children);

    int error = stripe->set.cancel_error;
    weft__unlock(&stripe->lock);
    if (weft__unlikely(error)) {
        weft__lock(&scope->lock);
        note_error(scope, error);
        weft__unlock(&scope->lock);
    }
}

/* Says whether the child may run now. */
static bool admit_to_scope(struct weft_scope *scope, struct weft__task *child)
{
    weft__lock(&scope->lock);

    bool may_run = scope->options.limit == 0 || scope->running_count < scope->options.limit;
    scope->child_count++;
    scope->running_count += may_run;
    add_child(child, &scope->running, may_run ? &scope->running.children : &scope->queued);
    note_error(scope, scope->running.cancel_error);
    if (weft__contention_record(&scope->contention))
        weft__scope_split(scope);
    weft__unlock(&scope->lock);
    return may_run;
}

void weft__scope_admit(struct weft_scope *scope, struct weft__task *child)
{
    /* Pairs with weft__scope_split. */
    struct weft__scope_stripe *stripes = weft__load(&scope->stripes, ACQUIRE);

    if (stripes)
        admit_to_stripe(&stripes[weft__schedule_number_of(child->home) % WEFT__STRIPES], child);
    if (stripes || admit_to_scope(scope, child))
        weft__schedule_new(weft__here, child);
}

static int create(struct weft_scope *scope, bool is_pinned, const weft__call *call,
                  const weft_spawn_options *options, size_t options_size, struct weft__task **child)
{
    struct weft__task_plan plan = {.call = call,
                                   .flags = is_pinned ? WEFT__TASK_PINNED : 0,
                                   .options = options,
                                   .options_size = options_size};

    if (!weft__task_context())
        return -EPERM;
    if (weft__unlikely(scope->has_unknown_options))
        return -EINVAL;
    return weft__scope_create_child(scope, &plan, child);
}

int weft__scope_spawn(struct weft_scope *scope, bool place, const weft__call *call,
                      const weft_spawn_options *options, size_t options_size)
{
    struct weft__task *child;
    int status = create(scope, scope->options.pinned, call, options, options_size, &child);

    if (status == 0) {
        weft__schedule_assign(weft__here, child, place);
        weft__scope_admit(scope, child);
    }
    return status;
}

int weft__scope_spawn_to(struct weft_scope *scope, int worker, const weft__call *call,
                         const weft_spawn_options *options, size_t options_size)
{
    struct weft__task *child;
    int status = create(scope, true, call, options, options_size, &child);

    if (status < 0)
        return status;
    if ((status = weft__schedule_assign_to(weft__here, child, worker)) < 0)
        weft__task_discard(weft__here->shared, child);
    else
        weft__scope_admit(scope, child);
    return status;
}

static int error_of(const struct weft_scope *scope, struct weft__task *child)
{
    weft__frame *frame = weft__first_frame(child);

    if (weft__task_is_abandoned(child))
        return -ENOMEM;
    if (!scope->options.cancel_on_error)
        return 0;
    return weft__error_in_result(frame->function, weft__frame_result(frame));
}

/* The failed child is still counted, so the scope cannot close during this. */
WEFT__COLD static void fail_scope(struct weft_scope *scope, int error)
{
    struct weft__observer *pending = NULL;

    weft__lock(&scope->lock);
    note_error(scope, error);
    if (scope->options.cancel_on_error)
        pending = weft__scope_cancel_locked(scope, -ECANCELED, NULL);
    weft__unlock(&scope->lock);
    weft__observers_notify(pending, -ECANCELED);
}

static void leave_stripe(struct weft_scope *scope, struct weft__scope_stripe *stripe,
                         struct weft__list *link)
{
    weft__lock(&stripe->lock);
    weft__list_remove(link);

    bool was_last = weft__list_is_empty(&stripe->set.children);
    weft__unlock(&stripe->lock);
    if (was_last) {
        weft__lock(&scope->lock);
        weft__fetch_sub(&scope->busy_stripes, 1, RELAXED);
        weft__scope_wake_waiters(scope);
        weft__unlock(&scope->lock);
    }
}

static void leave_scope(struct weft_scope *scope, struct weft__list *link)
{
    weft__lock(&scope->lock);
    weft__list_remove(link);
    if (scope->keeps_results)
        weft__list_append(&scope->finished, link);
    scope->child_count--;

    struct weft__list *next = weft__list_take(&scope->queued);
    if (next)
        weft__list_append(&scope->running.children, next);
    else
        scope->running_count--;
    if (weft__contention_record(&scope->contention))
        weft__scope_split(scope);
    weft__scope_wake_waiters(scope);
    weft__unlock(&scope->lock);
    if (next)
        weft__schedule(weft__scope_child(next));
}

void weft__scope_take_finished(struct weft__task *child)
{
    struct weft__membership *membership = weft__task_membership(child);
    struct weft__child_set *set = membership->set;
    struct weft_scope *scope = set->scope;
    bool is_kept = scope->keeps_results;
    int error = error_of(scope, child);

    /* The result's destructor may use the owner's frame, so it runs before the child leaves the
     * scope. */
    if (!is_kept)
        weft__task_drop_result(child);
    if (weft__unlikely(error))
        fail_scope(scope, error);
    if (set == &scope->running)
        leave_scope(scope, &membership->link);
    else
        leave_stripe(scope, WEFT__CONTAINER(set, struct weft__scope_stripe, set),
                     &membership->link);
    if (!is_kept)
        weft__task_release(child);
}
