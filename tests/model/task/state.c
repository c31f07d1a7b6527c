/* The task state word, through the public calls that drive it: wake, run, cancel, join, detach. */
#include "stand_in/scheduler.h"

#include <criterion/criterion.h>

static struct shared {
    WEFT_HANDLE(int) handle;
    weft_waker *waker;
    WEFT__ATOMIC(int) news[2];
    int before_cancel, before_detach, in_task, drops;
} shared;

static void reset(void)
{
    model_scheduler_reset();
    shared = (struct shared){0};
}

static void announce(void *news)
{
    weft__store((int *)news, 1, RELAXED);
    weft_waker_wake(shared.waker);
    weft_waker_release(shared.waker);
}

WEFT_ASYNC(void, hear_both, (), ())
{
    WEFT_BEGIN;
    weft_waker_retain(shared.waker = weft_waker_current());
    model_spawn(announce, &shared.news[0]);
    model_spawn(announce, &shared.news[1]);
    while (!weft__load(&shared.news[0], RELAXED) || !weft__load(&shared.news[1], RELAXED))
        WEFT_SUSPEND();
    WEFT_RETURN();
}

static void wake_ups_are_not_lost_and_may_outlive_the_task(void)
{
    reset();
    MODEL_START(hear_both(), NULL);
}

/* Whoever wins the task runs it, with no queue in between to order memory. */
static void take_turn(void *argument)
{
    uint32_t *state = argument;

    if (!weft__state_wake(state, 0))
        return;
    do {
        weft__state_begin_poll(state);
        weft__note_write(&shared.in_task);
    } while (!weft__state_suspend(state));
}

static void inspect(void *argument)
{
    if (!weft__state_try_own(argument))
        return;
    weft__note_read(&shared.in_task);
    while (!weft__state_suspend(argument))
        weft__state_begin_poll(argument);
}

static void task_has_one_owner_at_a_time(void)
{
    static uint32_t state;

    state = WEFT__REFERENCE;
    model_spawn(take_turn, &state);
    model_spawn(inspect, &state);
    take_turn(&state);
    model_join_all();
    MODEL_ASSERT(state == WEFT__REFERENCE);
}

static void free_task(void)
{
    weft__note_write(&shared.in_task);
    shared.drops++;
}

static void end_task(void *state)
{
    weft__note_write(&shared.in_task);
    MODEL_ASSERT(weft__state_finish(state) == WEFT__FINISH_NOTHING);
}

static void walk(void *state)
{
    if (!weft__state_try_retain(state))
        return;
    weft__note_read(&shared.before_cancel);
    if (weft__state_release(state))
        free_task();
}

static void only_holder_of_a_result_frees_it_despite_a_walker(void)
{
    static uint32_t state;

    shared = (struct shared){0};
    state = WEFT__ACTIVE | WEFT__HANDLE | 2 * WEFT__REFERENCE;
    model_spawn(end_task, &state);
    model_spawn(walk, &state);

    bool is_alone = weft__state_is_only_result(&state);
    if (is_alone) {
        weft__state_clear(&state);
        weft__note_write(&shared.before_cancel);
        free_task();
    }
    model_join_all();
    if (!is_alone && weft__state_release(&state))
        free_task();
    MODEL_ASSERT(shared.drops == 1 && state < WEFT__REFERENCE);
}

WEFT_ASYNC(int, answer, (), ())
{
    WEFT_BEGIN;
    weft__note_write(&shared.in_task);
    WEFT_RETURN(42);
}

static void count_drop(void *result)
{
    weft__note_read(&shared.before_detach);
    weft__note_read(&shared.in_task);
    MODEL_ASSERT(*(int *)result == 42);
    shared.drops++;
}

static void detached_result_is_dropped_once(void)
{
    reset();
    MODEL_START(answer(), &shared.handle, .drop_result = count_drop);
    weft__note_write(&shared.before_detach);
    weft_detach(&shared.handle);
    model_join_all();
    MODEL_ASSERT(shared.drops == 1);
}

/* The destructor reads the result before the joiner's release of the task could order it. */
static void joined_result_is_whole(void)
{
    reset();
    MODEL_START(answer(), &shared.handle, .drop_result = count_drop);
    MODEL_ASSERT(weft_join_wait(&shared.handle, NULL, WEFT_FOREVER) == 0 && shared.drops == 1);
}

static void join_from_thread(void)
{
    int result = 0;

    MODEL_ASSERT(weft_join_wait(&shared.handle, &result, WEFT_FOREVER) == 0 && result == 42);
    weft__note_read(&shared.in_task);
}

static void timed_out_join_can_be_repeated(void)
{
    int result = 0;

    reset();
    MODEL_START(answer(), &shared.handle);
    if (weft_join_wait(&shared.handle, &result, 0) == -ETIMEDOUT)
        join_from_thread();
    else
        MODEL_ASSERT(result == 42);
    weft__note_read(&shared.in_task);
}

WEFT_ASYNC(int, join_answer, (), (int status; int result;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(self->status, weft_join(&shared.handle, &self->result));
    if (self->status == 0) {
        weft__note_read(&shared.in_task);
        MODEL_ASSERT(self->result == 42 && !shared.handle);
    }
    /* Otherwise a select or a time-out would take a caller that has completed for a cancelled one.
     */
    MODEL_ASSERT(weft__here->strand->root.reported_error == self->status);
    WEFT_RETURN(self->status);
}

static void cancelled_join_takes_the_result_or_leaves_the_handle(void)
{
    WEFT_HANDLE(int) joiner;

    reset();
    MODEL_START(answer(), &shared.handle);
    MODEL_START(join_answer(), &joiner);
    weft_cancel(joiner);
    weft_detach(&joiner);
    model_join_all();
    if (shared.handle)
        join_from_thread();
}

WEFT_ASYNC(int, wait_for_cancellation, (), ())
{
    WEFT_BEGIN;
    while (!weft_cancelled())
        WEFT_SUSPEND();
    weft__note_read(&shared.before_cancel);
    weft__note_write(&shared.in_task);
    WEFT_RETURN(42);
}

static void cancelled_task_sees_why_and_is_joined(void)
{
    reset();
    MODEL_START(wait_for_cancellation(), &shared.handle);
    weft__note_write(&shared.before_cancel);
    weft_cancel(shared.handle);
    join_from_thread();
}

WEFT_ASYNC(int, own_a_scope, (), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope);
    MODEL_ASSERT(weft_scope_spawn(self->scope, wait_for_cancellation()) == 0);
    WEFT_RETURN(42);
}

static void cancellation_reaches_a_scope_that_outlasts_its_child(void)
{
    reset();
    MODEL_START(own_a_scope(), &shared.handle);
    weft__note_write(&shared.before_cancel);
    weft_cancel(shared.handle);
    join_from_thread();
}

static const struct model models[] = {
    MODEL(task_has_one_owner_at_a_time),
    MODEL(only_holder_of_a_result_frees_it_despite_a_walker),
    MODEL(detached_result_is_dropped_once, .preemptions = 3),
    MODEL(joined_result_is_whole),
    MODEL(cancelled_task_sees_why_and_is_joined),
    MODEL(timed_out_join_can_be_repeated),
    MODEL(wake_ups_are_not_lost_and_may_outlive_the_task, .weak_steps = 1),
    MODEL(cancelled_join_takes_the_result_or_leaves_the_handle, .weak_steps = 1),
    MODEL(cancellation_reaches_a_scope_that_outlasts_its_child, .weak_steps = 1),
    {0},
};

Test(state, every_transition_keeps_one_owner_and_loses_nothing)
{
    static const struct model_survivor survivors[] = {
        {"weft__state_try_retain: cas state ACQUIRE to RELAXED",
         "It orders a task's creation, and the models of base/heap.c catch it."},
        {0},
    };

    cr_assert(
        model_verify(&(struct model_mutation){"task/state.h task/region.h", models, survivors}));
}
