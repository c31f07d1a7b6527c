/* Fork-join. The second call is only offered to thieves, and becomes a task if one takes it.
 *
 * An offer is in the worker's deque only while the first call runs on the thread's stack: it is
 * taken back when that call ends or suspends. So offers nest, and a pop gives ours or nothing. */
#include "task/fork.h"

#include "base/deque.h"
#include "task/await.h"
#include "task/create.h"
#include "task/join.h"
#include "task/scheduler.h"

#include <weft/select.h>

/* Kept in the frame's resume point. */
enum stage {
    START,
    IN_FIRST,
    AWAITING_THIEF,
    AWAITING_CHILD,
    IN_SECOND
};

struct fork {
    const weft__branch_head *second;
    struct weft__region *region;
    struct weft__task *child;   /* written by whoever adopts the call */
    struct weft__wakeup wakeup; /* fires when a thief has adopted, then when the child ends */
    bool is_stolen;
    bool is_abandoned;
    bool is_exempt; /* from a shutdown that had begun when it was prepared */
};

_Static_assert(sizeof(struct fork) <= WEFT__BRANCHES_STATE_WORDS * sizeof(uint64_t),
               "programs reserve a fixed size for a fork-join");

static const weft__call *call_of(const weft__branch_head *branch)
{
    return (const weft__call *)(const void *)(branch + 1);
}

static const weft__branch_head *first_of(const weft__frame *frame)
{
    return (const weft__branch_head *)(const void *)(frame + 1);
}

static struct weft__task *make_child(struct weft__context *here, struct fork *fork)
{
    struct weft__task_plan plan = {.call = call_of(fork->second),
                                   .flags = WEFT__TASK_AWAITED |
                                            (fork->is_exempt ? WEFT__TASK_EXEMPT : 0),
                                   .has_handle = true,
                                   .inherits = fork->region};

    fork->child = NULL;
    if (weft__task_create(here->host, &plan, &fork->child) == 0)
        weft__schedule_assign(here, fork->child, false);
    return fork->child;
}

struct weft__task *weft__fork_adopt(struct weft__context *here, void *offer)
{
    struct fork *fork = offer;
    struct weft__task *child = make_child(here, fork);

    weft__wakeup_fire(&fork->wakeup);
    return child;
}

WEFT__INLINE void store_result(struct fork *fork, const weft__branch_head *branch,
                               const void *result)
{
    if (weft__unlikely(!result))
        fork->is_abandoned = true;
    else if (branch->result)
        weft__copy_value(branch->result, result, call_of(branch)->function->result_size);
}

static weft__step suspend_in(weft__frame *frame, enum stage stage, weft__frame *innermost)
{
    frame->resume = stage;
    return (weft__step){innermost};
}

static weft__step finish(weft__frame *frame, const struct fork *fork)
{
    if (weft__likely(!fork->is_abandoned))
        return (weft__step){NULL};
    /* Only the poll loop passes abandonment on, and a direct caller would miss it. */
    if (frame->resume == START) {
        weft__here->bounce = WEFT__BOUNCE_RESUME;
        return suspend_in(frame, IN_SECOND, frame);
    }
    frame->cleanups |= WEFT__FRAME_ABANDONED;
    return (weft__step){NULL};
}

WEFT__INLINE weft__step run_second(weft__frame *frame, struct fork *fork)
{
    weft__outcome outcome = weft__frame_call(frame, call_of(fork->second));

    if (weft__unlikely(outcome.suspended))
        return suspend_in(frame, IN_SECOND, outcome.suspended);
    store_result(fork, fork->second, outcome.result);
    return finish(frame, fork);
}

static weft__step collect_child(weft__frame *frame, struct fork *fork)
{
    if (weft__join_collect(fork->child, fork->second->result) < 0)
        fork->is_abandoned = true;
    return finish(frame, fork);
}

static weft__step await_child(weft__frame *frame, struct fork *fork)
{
    if (weft__wakeup_fired(&fork->wakeup))
        return collect_child(frame, fork);

    int error = fork->is_abandoned ? -ECANCELED : weft__cancel_error();
    if (error)
        weft__task_cancel(fork->child, error);
    return suspend_in(frame, AWAITING_CHILD, frame);
}

WEFT__OUT_OF_LINE static weft__step after_first(weft__frame *frame, struct fork *fork)
{
    if (fork->is_stolen && !weft__wakeup_fired(&fork->wakeup))
        return suspend_in(frame, AWAITING_THIEF, frame);
    if (!fork->child)
        return run_second(frame, fork);
    weft__wakeup_init(&fork->wakeup, weft__here->task);
    if (!weft__join_begin(fork->child, &fork->wakeup))
        return collect_child(frame, fork);
    return await_child(frame, fork);
}

/* The second call must not wait for the first, which may be waiting for it. */
WEFT__OUT_OF_LINE static void spawn_second(struct weft__context *here, struct fork *fork)
{
    if (make_child(here, fork))
        weft__schedule_new(here, fork->child);
}

WEFT__OUT_OF_LINE static weft__step resume(weft__frame *frame, struct fork *fork, void *result)
{
    switch (frame->resume) {
    case IN_FIRST:
        store_result(fork, first_of(frame), result);
        return after_first(frame, fork);
    case AWAITING_THIEF:
        return after_first(frame, fork);
    case AWAITING_CHILD:
        return await_child(frame, fork);
    default:
        store_result(fork, fork->second, result);
        return finish(frame, fork);
    }
}

static struct fork *state_of(weft__frame *frame)
{
    return weft__wrapper_state(frame);
}

/* `inner_sections` of the clean-up sections that are running in `region` are the first call's. */
static struct fork *prepare(struct weft__context *here, weft__frame *frame,
                            struct weft__region *region, unsigned inner_sections)
{
    struct fork *fork = state_of(frame);
    const weft__branch_head *first = first_of(frame);

    *fork = (struct fork){
        .second = (const weft__branch_head *)(const void *)((const char *)first + first->size),
        .region = region,
        .is_exempt =
            weft__unlikely(weft__load(&here->host->phase, RELAXED) == WEFT__PHASE_CANCELLING) &&
            weft__is_shielded(here->task, region, inner_sections)};
    weft__wakeup_init(&fork->wakeup, here->task);
    return fork;
}

bool weft__fork_is_needless(void)
{
    const struct weft__context *here = weft__here;

    return weft__deque_length(here->forks) >= here->most_offers;
}

void weft__fork_take_over(weft__frame *frame, const weft__frame *suspended, bool in_second)
{
    struct weft__context *here = weft__here;
    struct weft__region *region = here->strand->region;
    unsigned sections = 0;

    /* The first call's own regions and clean-up sections must not pass to the child. */
    for (; !in_second && suspended != frame; suspended = suspended->caller) {
        if (suspended->function->flags & WEFT__IS_REGION && suspended->resume) {
            region = region->outer;
            sections = 0;
        } else if (suspended->cleanups & WEFT__FRAME_CLEANING) {
            sections++;
        }
    }

    struct fork *fork = prepare(here, frame, region, sections);
    frame->resume = in_second ? IN_SECOND : IN_FIRST;
    if (!in_second)
        spawn_second(here, fork);
}

weft__step weft__fork_join_step(weft__frame *frame, void *awaited_result)
{
    if (weft__unlikely(frame->resume != START))
        return resume(frame, state_of(frame), awaited_result);

    struct weft__context *here = weft__here;
    struct fork *fork = prepare(here, frame, here->strand->region, 0);
    bool offered = !weft__fork_is_needless();

    if (offered) {
        weft__deque_push(here->forks, fork);
        weft__schedule_fork(here);
    }

    weft__outcome outcome = weft__frame_call(frame, call_of(first_of(frame)));

    fork->is_stolen = offered && !weft__deque_pop(here->forks);
    if (weft__unlikely(outcome.suspended)) {
        if (!fork->is_stolen)
            spawn_second(here, fork);
        return suspend_in(frame, IN_FIRST, outcome.suspended);
    }
    store_result(fork, first_of(frame), outcome.result);
    return weft__unlikely(fork->is_stolen) ? after_first(frame, fork) : run_second(frame, fork);
}
