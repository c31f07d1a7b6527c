/* Scopes and tokens that have split into stripes, or are just splitting. */
#include "base/stripes.h"
#include "stand_in/scheduler.h"
#include "task/scope.h"
#include "task/token.h"
#include "task/workers.h"

#include <criterion/criterion.h>

static struct shared {
    WEFT_HANDLE(int) handle;
    unsigned next_number;
    int work[2];
    bool ended[2];
} shared;

/* Stands in for the executor's, so that children meet both in one stripe and in two. */
unsigned weft__schedule_number_of(struct weft__context *context)
{
    (void)context;
    return shared.next_number;
}

static void reset(void)
{
    model_scheduler_reset();
    shared = (struct shared){0};
}

static void split(struct weft_scope *scope)
{
    weft__lock(&scope->lock);
    weft__scope_split(scope);
    weft__unlock(&scope->lock);
}

static void end_work(int number)
{
    weft__note_write(&shared.work[number]);
    shared.ended[number] = true;
}

WEFT_ASYNC(void, work, (), ())
{
    WEFT_BEGIN;
    end_work(1);
    WEFT_RETURN();
}

WEFT_ASYNC(void, work_and_spawn, ((WEFT_SCOPE(void), scope)), ())
{
    WEFT_BEGIN;
    shared.next_number = model_choose(2);
    MODEL_ASSERT(weft_scope_spawn(self->scope, work()) == 0);
    end_work(0);
    WEFT_RETURN();
}

WEFT_ASYNC(int, own_two_generations, (), (WEFT_SCOPE(void) scope; bool splits_first;))
{
    WEFT_BEGIN;
    WEFT_DEFER {
        for (int i = 0; i < 2; i++) {
            weft__note_read(&shared.work[i]);
            MODEL_ASSERT(shared.ended[i]);
        }
    }
    WEFT_SCOPE_OPEN(self->scope);
    if ((self->splits_first = model_choose(2)))
        split(WEFT__SCOPE(self->scope));
    MODEL_ASSERT(weft_scope_spawn(self->scope, work_and_spawn(self->scope)) == 0);
    split(WEFT__SCOPE(self->scope));
    WEFT_RETURN(0);
}

static void scope_outlasts_a_child_and_its_sibling(void)
{
    reset();
    MODEL_START(own_two_generations(), NULL);
}

WEFT_ASYNC(void, wait_until_cancelled_in_a_stripe, (), ())
{
    WEFT_BEGIN;
    while (!weft_cancelled())
        WEFT_SUSPEND();
    WEFT_RETURN();
}

WEFT_ASYNC(int, own_a_waiter, (), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope);
    split(WEFT__SCOPE(self->scope));
    MODEL_ASSERT(weft_scope_spawn(self->scope, wait_until_cancelled_in_a_stripe()) == 0);
    WEFT_RETURN(0);
}

static void cancellation_meets_a_child_that_is_entering_its_stripe(void)
{
    reset();
    MODEL_START(own_a_waiter(), &shared.handle);
    weft_cancel(shared.handle);
    weft_detach(&shared.handle);
}

static weft_token *make_split_token(void)
{
    weft_token *token;

    reset();
    weft__own_stripe = WEFT__STRIPES; /* every thread's, since they are fibers */
    MODEL_ASSERT(weft_token_create(&token, NULL) == 0);
    weft__token_split(token);
    return token;
}

static void make_and_free_a_child(void *parent)
{
    weft_token *child;

    MODEL_ASSERT(weft_token_create(&child, parent) == 0);
    weft_token_release(parent);
    weft_token_release(child);
}

static void token_is_freed_once_by_the_last_of_a_stripe(void)
{
    weft_token *token = make_split_token();

    model_spawn(make_and_free_a_child, weft_token_retain(token));
    make_and_free_a_child(token);
}

static void token_reaches_a_watch_that_is_entering_its_stripe(void)
{
    weft_token *token = make_split_token();

    MODEL_START(weft_with_token(token, wait_until_cancelled_in_a_stripe()), NULL);
    weft_token_cancel(token);
    weft_token_release(token);
}

static void token_splits_as_a_child_is_made(void)
{
    weft_token *token;

    reset();
    weft__own_stripe = WEFT__STRIPES;
    MODEL_ASSERT(weft_token_create(&token, NULL) == 0);
    model_spawn(make_and_free_a_child, weft_token_retain(token));
    weft__token_split(token);
    weft_token_release(token);
}

static const struct model models[] = {
    MODEL(scope_outlasts_a_child_and_its_sibling, .weak_steps = 1),
    MODEL(cancellation_meets_a_child_that_is_entering_its_stripe, .preemptions = 1),
    MODEL(token_is_freed_once_by_the_last_of_a_stripe),
    MODEL(token_reaches_a_watch_that_is_entering_its_stripe, .preemptions = 1),
    MODEL(token_splits_as_a_child_is_made),
    {0},
};

Test(stripes, lose_no_child_and_no_cancellation)
{
    cr_assert(model_verify(&(struct model_mutation){
        "task/scope.c task/scope_child.c leave_stripe weft__token_hold weft__token_split", models,
        NULL}));
}
