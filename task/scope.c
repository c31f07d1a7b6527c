/* A scope's life: opening, splitting, cancelling and closing. */
#include "task/scope.h"

#include "base/misuse.h"
#include "base/sized.h"
#include "base/stripes.h"

#define STRIPE_MEMORY ((WEFT__STRIPES + 1) * sizeof(struct weft__scope_stripe))

_Static_assert(offsetof(struct weft_scope, timed) ==
                   offsetof(struct weft_scope, slot) + sizeof(struct weft__link_slot),
               "a slot lies directly before its region");

static bool is_empty(const struct weft_scope *scope)
{
    /* A relaxed load is enough. A task that raises `busy_stripes` is either the owner, or a child
     * that is still counted and will leave under a lock. */
    return scope->child_count == 0 && weft__load(&scope->busy_stripes, RELAXED) == 0;
}

bool weft__scope_satisfies(const struct weft_scope *scope, enum weft__scope_condition condition)
{
    switch (condition) {
    case WEFT__SCOPE_RESULT_READY:
        return is_empty(scope) || !weft__list_is_empty(&scope->finished);
    case WEFT__SCOPE_HAS_ROOM:
        return scope->running.cancel_error || scope->child_count < scope->options.limit ||
               scope->options.limit == 0;
    default:
        return is_empty(scope);
    }
}

/* A waiter takes the lock before it stops waiting, so its task is alive here. */
WEFT__OUT_OF_LINE static void wake(struct weft_scope *scope, enum weft__scope_condition condition)
{
    struct weft__list *waiters = &scope->waiters[condition];
    bool is_for_all =
        condition == WEFT__SCOPE_HAS_ROOM ? scope->running.cancel_error != 0 : is_empty(scope);

    do {
        struct weft__task *task =
            WEFT__CONTAINER(weft__list_take(waiters), struct weft__scope_waiter, link)->task;

        if (!weft__state_wake(&task->state, 0))
            continue;
        if (condition == WEFT__SCOPE_EMPTY && weft__list_is_empty(waiters))
            weft__schedule_continuation(task);
        else
            weft__schedule(task);
    } while (is_for_all && !weft__list_is_empty(waiters));
}

WEFT__INLINE void wake_if_satisfied(struct weft_scope *scope, enum weft__scope_condition condition)
{
    if (!weft__list_is_empty(&scope->waiters[condition]) && weft__scope_satisfies(scope, condition))
        wake(scope, condition);
}

void weft__scope_wake_waiters(struct weft_scope *scope)
{
    wake_if_satisfied(scope, WEFT__SCOPE_HAS_ROOM);
    wake_if_satisfied(scope, WEFT__SCOPE_RESULT_READY);
    wake_if_satisfied(scope, WEFT__SCOPE_EMPTY);
}

static void cancel_each(struct weft_scope *scope, struct weft__list *children, int error,
                        struct weft__observer **pending)
{
    if (!scope->join_status && !weft__list_is_empty(children))
        scope->join_status = error;
    WEFT__LIST_EACH(link, children)
        weft__task_cancel_shallow(weft__scope_child(link), error, pending);
}

struct weft__observer *weft__scope_cancel_locked(struct weft_scope *scope, int error,
                                                 struct weft__observer *pending)
{
    struct weft__scope_stripe *stripes = weft__load(&scope->stripes, RELAXED);

    if (scope->running.cancel_error)
        return pending;
    scope->running.cancel_error = error;
    cancel_each(scope, &scope->running.children, error, &pending);
    cancel_each(scope, &scope->queued, error, &pending);
    for (unsigned i = 0; stripes && i < WEFT__STRIPES; i++) {
        weft__lock(&stripes[i].lock);
        stripes[i].set.cancel_error = error;
        cancel_each(scope, &stripes[i].set.children, error, &pending);
        weft__unlock(&stripes[i].lock);
    }
    weft__scope_wake_waiters(scope);
    return pending;
}

static struct weft__observer *cancel(struct weft_scope *scope, int error,
                                     struct weft__observer *pending)
{
    weft__lock(&scope->lock);
    pending = weft__scope_cancel_locked(scope, error, pending);
    weft__unlock(&scope->lock);
    return pending;
}

void weft__scope_cancel(struct weft_scope *scope)
{
    weft__observers_notify(cancel(scope, -ECANCELED, NULL), -ECANCELED);
}

void weft__scope_on_cancel(struct weft__observer *observer, int error,
                           struct weft__observer **pending)
{
    *pending = cancel(WEFT__CONTAINER(observer, struct weft_scope, observer), error, *pending);
}

static void init_child_set(struct weft__child_set *set, struct weft_scope *scope, int cancel_error)
{
    *set = (struct weft__child_set){.scope = scope, .cancel_error = cancel_error};
    weft__list_init(&set->children);
}

void weft__scope_split(struct weft_scope *scope)
{
    if (scope->stripe_memory || scope->options.limit > 0 || scope->keeps_results ||
        !(scope->stripe_memory = weft__allocate(weft__here->heap, STRIPE_MEMORY)))
        return;

    struct weft__scope_stripe *stripes =
        weft__align_pointer(scope->stripe_memory, WEFT__CACHE_LINE);

    for (unsigned i = 0; i < WEFT__STRIPES; i++) {
        stripes[i].lock = (struct weft__lock){0};
        init_child_set(&stripes[i].set, scope, scope->running.cancel_error);
    }
    /* Pairs with weft__scope_admit. */
    weft__store(&scope->stripes, stripes, RELEASE);
}

static void note_open(struct weft__task *task, struct weft_scope *scope)
{
    for (struct weft_scope *open = task->scopes; open && open->owner_frame == scope->owner_frame;
         open = open->next_open) {
        if (open->call_site == scope->call_site)
            weft__misuse("WEFT_SCOPE_OPEN", "it ran twice in one call; move the loop's body into "
                                            "an async function of its own");
    }
    scope->opened_from = &task->scopes;
    if ((scope->next_open = task->scopes))
        scope->next_open->opened_from = &scope->next_open;
    task->scopes = scope;
}

/* Gives the scope its region. The region is linked now, so a clean-up section that begins later
 * shields the owner but not the children. */
static void attach(struct weft__context *here, struct weft_scope *scope)
{
    struct weft__region *region = &scope->timed.region;

    *region =
        (struct weft__region){.outer = here->strand->region, .location = WEFT__LOCATION_FRAME};
    if (scope->options.deadline != 0) {
        region->role = WEFT__ROLE_DEADLINE;
        scope->timed.timer.deadline = scope->options.deadline;
    }
    weft__observe_alone(region, &scope->observer, WEFT__OBSERVER_SCOPE);
    weft__region_link_into(here, region, &scope->link);
}

struct weft_scope *weft__scope_open(weft__frame *owner, unsigned site, bool keep_results,
                                    const weft_scope_options *options, size_t size)
{
    struct weft__context *here = weft__here;
    struct weft_scope *scope = weft__region_link(here, here->strand->region)
                                   ? weft__allocate(here->heap, sizeof *scope)
                                   : NULL;

    if (!scope) {
        here->trampoline = WEFT__TRAMPOLINE_ABANDON;
        return NULL;
    }
    *scope =
        (struct weft_scope){.owner_frame = owner, .call_site = site, .keeps_results = keep_results};
    if (weft__copy_sized(&scope->options, sizeof scope->options, options, size) < 0) {
        scope->has_unknown_options = true;
        scope->join_status = -EINVAL;
    }
    init_child_set(&scope->running, scope, scope->join_status);
    weft__list_init(&scope->queued);
    weft__list_init(&scope->finished);
    for (unsigned condition = 0; condition < WEFT__SCOPE_CONDITIONS; condition++)
        weft__list_init(&scope->waiters[condition]);
    weft__list_init(&scope->closer.link);
    note_open(here->task, scope);
    attach(here, scope);
    return scope;
}

static void destroy(struct weft__context *here, struct weft_scope *scope)
{
    if ((*scope->opened_from = scope->next_open))
        scope->next_open->opened_from = scope->opened_from;
    if (scope->timed.region.has_timer)
        weft__timer_stop(&scope->timed.timer);
    weft__region_unlink(here, &scope->timed.region);
    weft__stop_observing_alone(&scope->timed.region, &scope->observer);
    for (struct weft__list *uncollected; (uncollected = weft__list_take(&scope->finished));) {
        weft__task_drop_result(weft__scope_child(uncollected));
        weft__task_release(weft__scope_child(uncollected));
    }
    if (scope->stripe_memory)
        weft__free(here->heap, scope->stripe_memory, STRIPE_MEMORY);
    weft__free(here->heap, scope, sizeof *scope);
}

/* Says whether the scope has closed. After false, the owner suspends and calls this again. It is
 * not an async function, because children may borrow from the owner's frame, so the owner must be
 * able to wait for them even when no frame can be allocated. */
bool weft__scope_close(struct weft_scope *scope)
{
    struct weft__context *here = weft__here;
    struct weft__observer *pending = NULL;

    weft__lock(&scope->lock);

    bool is_closed = is_empty(scope);
    if (scope->options.cancel_on_exit || (scope->owner_frame->cleanups & WEFT__FRAME_ABANDONED))
        pending = weft__scope_cancel_locked(scope, -ECANCELED, NULL);
    if (!is_closed && weft__list_is_empty(&scope->closer.link)) {
        scope->closer.task = here->task;
        weft__list_append(&scope->waiters[WEFT__SCOPE_EMPTY], &scope->closer.link);
    }
    weft__unlock(&scope->lock);
    if (pending)
        weft__observers_notify(pending, -ECANCELED);
    if (is_closed)
        destroy(here, scope);
    return is_closed;
}
