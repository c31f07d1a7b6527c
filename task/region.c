/* The frame that wraps a call in a region: a deadline, a shield, a token or a task-local value. */
#include "task/await.h"
#include "task/scheduler.h"
#include "task/token.h"

#include <weft/task_local.h>

union region_state {
    struct weft__region region;
    struct weft__timed_region timed;
    struct weft__binding_region binding;
    struct {
        struct weft__region region;
        struct weft__token_watch watch;
    } watching;
};

_Static_assert(sizeof(union region_state) <= WEFT__REGION_STATE_WORDS * sizeof(uint64_t),
               "programs reserve a fixed size for a region");

int weft__region_tell(struct weft__region *inner, struct weft__region *cancelled)
{
    int16_t error = weft__load(&cancelled->error, RELAXED);

    for (; inner != cancelled; inner = inner->outer)
        inner->told = error;
    cancelled->told = error;
    return error;
}

bool weft__region_interrupted(const struct weft__region *region, const weft__function *function,
                              const void *result)
{
    return region->told && (!(function->flags & WEFT__SIGNED_RESULT) ||
                            weft__signed_result(function, result) == region->told);
}

/* The region that `head` wraps directly, or NULL. */
static const weft__region_head *inner_region(const weft__region_head *head)
{
    const weft__call *call = (const void *)(head + 1);

    return call->function->flags & WEFT__IS_REGION ? (const void *)(call + 1) : NULL;
}

void weft__region_retain_tokens(weft__frame *first)
{
    weft__region_head *outermost = (void *)(first + 1);

    if (!(first->function->flags & WEFT__IS_REGION))
        return;
    for (const weft__region_head *head = outermost; head; head = inner_region(head)) {
        if (head->kind == WEFT__REGION_TOKEN && weft_token_retain(head->value))
            outermost->holds_tokens = true;
    }
}

WEFT__COLD void weft__region_release_tokens(weft__frame *first)
{
    if (!(first->function->flags & WEFT__IS_REGION))
        return;
    for (const weft__region_head *head = (void *)(first + 1); head; head = inner_region(head)) {
        if (head->kind == WEFT__REGION_TOKEN)
            weft_token_release(head->value);
    }
}

static void enter(struct weft__context *here, const weft__region_head *head,
                  union region_state *state)
{
    state->region = (struct weft__region){.outer = here->strand->region};
    here->strand->region = &state->region;
    switch (head->kind) {
    case WEFT__REGION_TIMEOUT:
    case WEFT__REGION_DEADLINE:
        state->region.role = WEFT__ROLE_DEADLINE;
        state->timed.timer.deadline = head->kind == WEFT__REGION_DEADLINE
                                          ? head->time
                                          : weft__later(weft__host_now(here->host), head->time);
        break;
    case WEFT__REGION_SHIELD:
        state->region.role = WEFT__ROLE_BOUNDARY;
        break;
    case WEFT__REGION_TOKEN:
        state->watching.watch = (struct weft__token_watch){
            .token = head->value, .task = here->task, .region = &state->region};
        if (head->value)
            weft__token_watch(&state->watching.watch);
        break;
    default:
        state->region.role = WEFT__ROLE_BINDING;
        state->binding.key = head->key;
        state->binding.value = head->value;
    }
}

static bool needs_timer(const union region_state *state)
{
    return state->region.role == WEFT__ROLE_DEADLINE && state->timed.timer.deadline != WEFT__NEVER;
}

/* `result` is NULL if the call was abandoned. */
static void deliver(weft__frame *frame, const weft__region_head *head,
                    const struct weft__region *region, const void *result)
{
    const weft__function *function = frame->function;

    if (weft__likely(result)) {
        weft__copy_value(weft__frame_result(frame), result, function->result_size);
        if (head->status)
            *head->status = weft__region_interrupted(region, function, result) ? region->told : 0;
    } else if (head->status) {
        memset(weft__frame_result(frame), 0, function->result_size);
        *head->status = -ENOMEM;
    } else {
        frame->cleanups |= WEFT__FRAME_ABANDONED;
    }
}

weft__step weft__region_step(weft__frame *frame, void *awaited_result)
{
    struct weft__context *here = weft__here;
    const weft__region_head *head = (const weft__region_head *)(void *)(frame + 1);
    union region_state *state = weft__wrapper_state(frame);

    if (!frame->resume) {
        enter(here, head, state);

        weft__outcome outcome = weft__frame_call(frame, (const weft__call *)(void *)(head + 1));
        if (outcome.suspended) {
            /* Only a call that waits pays for a timer. */
            if (needs_timer(state))
                weft__timer_start(here, &state->timed.timer, true);
            frame->resume = 1;
            return (weft__step){outcome.suspended};
        }
        awaited_result = outcome.result;
    } else if (needs_timer(state)) {
        weft__timer_stop(&state->timed.timer);
    }
    if (head->kind == WEFT__REGION_TOKEN && head->value)
        weft__token_unwatch(&state->watching.watch);
    if (weft__unlikely(head->holds_tokens))
        weft__region_release_tokens(frame);
    here->strand->region = state->region.outer;
    deliver(frame, head, &state->region, awaited_result);
    return (weft__step){NULL};
}

/* Code that never suspends gives its timers no chance to start or fire. */
static void expire_deadlines(struct weft__context *here)
{
    int64_t now = 0;

    for (struct weft__region *region = here->strand->region; region->role != WEFT__ROLE_BOUNDARY;
         region = region->outer) {
        if (region->role != WEFT__ROLE_DEADLINE)
            continue;
        if (!now)
            now = weft__host_now(here->host);
        if (WEFT__CONTAINER(region, struct weft__timed_region, region)->timer.deadline <= now &&
            weft__region_cancel(region, -ETIMEDOUT))
            weft__task_interrupt(here->task);
    }
}

int weft_cancelled(void)
{
    struct weft__context *here = weft__here;

    if (!here || !here->task)
        return 0;
    expire_deadlines(here);
    return weft__cancel_error_in(here);
}

/* The chain may cross into the frames of the task's ancestors. They outlive it, and what is read
 * here is constant. */
void *weft__task_local(const void *key)
{
    if (!weft__here || !weft__here->task)
        return NULL;
    for (struct weft__region *region = weft__here->strand->region; region; region = region->outer) {
        const struct weft__binding_region *binding =
            WEFT__CONTAINER(region, struct weft__binding_region, region);

        if (region->role == WEFT__ROLE_BINDING && binding->key == key)
            return binding->value;
    }
    return NULL;
}
