/* Fork-join runs two calls, in parallel if another worker is free. The second call becomes a task
 * only if it must, so most forks allocate nothing.
 *
 * 1. The parent *offers* the second call, by pushing the fork on its worker's deque. It skips this
 *    if enough offers are waiting already.
 * 2. It runs the first call directly, and pops the offer as soon as that call ends or suspends. So
 *    offers nest, and a pop gives either this fork or nothing.
 * 3. If a thief has taken the offer, the thief *adopts* the call: it makes a child task for it, and
 *    fires the fork's wakeup. The parent's frame must last until then.
 * 4. If no thief came and the first call has suspended, the parent spawns the child itself.
 * 5. After the first call, the parent joins the child. If there is none, it runs the second call
 *    directly.
 *
 * A thief cannot link another task's regions. So the parent starts observing its region for the
 * child before step 1, and a cancellation reaches the child however long the first call keeps the
 * parent busy. */
#include "task/fork.h"

#include "base/deque.h"
#include "task/await.h"
#include "task/branch_heads.h"
#include "task/create.h"
#include "task/join.h"
#include "task/region_chain.h"
#include "task/region_frame.h"
#include "task/scheduler.h"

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
    struct weft__awaited_child child; /* the thread that creates the task attaches it */
    struct weft__wakeup wakeup;       /* fires when a thief has adopted, then when the child ends */
    bool is_stolen;
    bool is_abandoned;
    uint32_t child_flags;
};

_Static_assert(sizeof(struct fork) <= WEFT__BRANCHES_STATE_WORDS * sizeof(uint64_t),
               "programs reserve a fixed size for a fork-join");

static struct weft__task *make_child(struct weft__context *here, struct fork *fork)
{
    struct weft__task_plan plan = {.call = weft__branch_call(fork->second),
                                   .flags = fork->child_flags,
                                   .has_handle = true,
                                   .inherits = fork->region};
    struct weft__task *child;

    if (weft__task_create(here->shared, &plan, &child) < 0)
        return NULL;
    weft__schedule_assign(here, child, false);
    weft__awaited_child_attach(&fork->child, child);
    return child;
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
        weft__copy_value(branch->result, result, weft__branch_call(branch)->function->result_size);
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
    /* Only weft__strand_run passes abandonment on, and a caller that is still on the thread's stack
     * would miss it. So unwind that stack first. */
    if (frame->resume == START) {
        weft__here->trampoline = WEFT__TRAMPOLINE_RESUME;
        return suspend_in(frame, IN_SECOND, frame);
    }
    frame->cleanups |= WEFT__FRAME_ABANDONED;
    return (weft__step){NULL};
}

WEFT__INLINE weft__step run_second(weft__frame *frame, struct fork *fork)
{
    weft__outcome outcome = weft__frame_call(frame, weft__branch_call(fork->second));

    if (weft__unlikely(outcome.suspended))
        return suspend_in(frame, IN_SECOND, outcome.suspended);
    store_result(fork, fork->second, outcome.result);
    return finish(frame, fork);
}

static weft__step collect_child(weft__frame *frame, struct fork *fork)
{
    weft__awaited_child_end(weft__here, &fork->child, fork->region);
    if (weft__join_collect(fork->child.task, fork->second->result) < 0)
        fork->is_abandoned = true;
    return finish(frame, fork);
}

static weft__step await_child(weft__frame *frame, struct fork *fork)
{
    if (weft__wakeup_fired(&fork->wakeup))
        return collect_child(frame, fork);
    if (fork->is_abandoned)
        weft__task_cancel(fork->child.task, -ECANCELED);
    else
        weft__awaited_child_check_cancel(weft__here, &fork->child);
    return suspend_in(frame, AWAITING_CHILD, frame);
}

WEFT__OUT_OF_LINE static weft__step after_first(weft__frame *frame, struct fork *fork)
{
    if (fork->is_stolen && !weft__wakeup_fired(&fork->wakeup))
        return suspend_in(frame, AWAITING_THIEF, frame);
    if (!fork->child.task) {
        weft__awaited_child_end(weft__here, &fork->child, fork->region);
        /* If the first call was abandoned, the second does not run. It might wait for the first,
         * and nothing could cancel a direct call. */
        return fork->is_abandoned ? finish(frame, fork) : run_second(frame, fork);
    }
    weft__wakeup_init(&fork->wakeup, weft__here->task);
    if (!weft__join_begin(fork->child.task, &fork->wakeup))
        return collect_child(frame, fork);
    return await_child(frame, fork);
}

/* The first call has suspended, and may be waiting for the second. So the second must start now. */
WEFT__OUT_OF_LINE static void spawn_second(struct weft__context *here, struct fork *fork)
{
    if (make_child(here, fork))
        weft__schedule_new(here, fork->child.task);
}

WEFT__OUT_OF_LINE static weft__step resume(weft__frame *frame, struct fork *fork, void *result)
{
    switch (frame->resume) {
    case IN_FIRST:
        store_result(fork, weft__first_branch(frame), result);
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

static struct fork *prepare(weft__frame *frame, struct weft__region *region)
{
    struct fork *fork = state_of(frame);

    *fork = (struct fork){.second = weft__next_branch(weft__first_branch(frame)), .region = region};
    return fork;
}

/* Prepares for the second call to become a task. Of the clean-up sections that are running in the
 * fork's region, `inner_sections` belong to the first call, and must not shield the child. */
WEFT__OUT_OF_LINE static void prepare_child(struct weft__context *here, struct fork *fork,
                                            unsigned inner_sections)
{
    fork->child_flags = WEFT__TASK_AWAITED | (here->task->flags & WEFT__TASK_GROUP);
    if (weft__unlikely(weft__load(&here->shared->phase, RELAXED) == WEFT__PHASE_CANCELLING) &&
        weft__is_shielded(here->task, fork->region, inner_sections))
        fork->child_flags |= WEFT__TASK_EXEMPT;
    weft__wakeup_init(&fork->wakeup, here->task);
    weft__awaited_child_begin(here, &fork->child, fork->region, inner_sections);
}

bool weft__fork_is_needless(void)
{
    const struct weft__context *here = weft__here;

    return weft__deque_length(here->forks) >= here->most_offers;
}

/* Spawns the second call of a fork that made no offer, and whose first call has suspended in the
 * frame `suspended`. */
WEFT__OUT_OF_LINE static void spawn_unoffered(struct weft__context *here, weft__frame *frame,
                                              const weft__frame *suspended)
{
    struct weft__region *region = here->strand->region;
    unsigned sections = 0;

    /* The first call's own regions and clean-up sections must not pass to the child. */
    for (; suspended != frame; suspended = suspended->caller) {
        if (suspended->function->flags & WEFT__IS_REGION &&
            suspended->resume == WEFT__REGION_ENTERED) {
            region = region->outer;
            sections = 0;
        } else if (suspended->cleanups & WEFT__FRAME_CLEANING) {
            sections++;
        }
    }

    struct fork *fork = prepare(frame, region);
    prepare_child(here, fork, sections);
    spawn_second(here, fork);
}

/* When no offer is needed, the macro makes both calls directly in the program. It calls this if one
 * of them suspends, and weft__fork_join_step then resumes the fork. */
void weft__fork_take_over(weft__frame *frame, const weft__frame *suspended, bool in_second)
{
    frame->resume = in_second ? IN_SECOND : IN_FIRST;
    if (in_second)
        prepare(frame, NULL);
    else
        spawn_unoffered(weft__here, frame, suspended);
}

weft__step weft__fork_join_step(weft__frame *frame, void *awaited_result)
{
    if (weft__unlikely(frame->resume != START))
        return resume(frame, state_of(frame), awaited_result);

    struct weft__context *here = weft__here;
    struct fork *fork = prepare(frame, here->strand->region);
    unsigned sections = fork->region->running_cleanups;
    bool offered = !weft__fork_is_needless();

    if (offered) {
        prepare_child(here, fork, 0);
        weft__deque_push(here->forks, fork);
        weft__schedule_fork(here);
    }

    weft__outcome outcome = weft__frame_call(frame, weft__branch_call(weft__first_branch(frame)));

    fork->is_stolen = offered && !weft__deque_pop(here->forks);
    if (weft__unlikely(outcome.suspended)) {
        if (!offered)
            prepare_child(here, fork, fork->region->running_cleanups - sections);
        if (!fork->is_stolen)
            spawn_second(here, fork);
        return suspend_in(frame, IN_FIRST, outcome.suspended);
    }
    store_result(fork, weft__first_branch(frame), outcome.result);
    return offered ? after_first(frame, fork) : run_second(frame, fork);
}
