/* The wakeup, whose waiter frees it and ends the moment it has fired; and what is built on it. */
#include "stand_in/scheduler.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static int news;

static void fire(void *wakeup)
{
    weft__note_write(&news);
    weft__wakeup_fire(wakeup);
}

static struct weft__wakeup *start_firing(struct weft__task *task)
{
    struct weft__wakeup *wakeup = malloc(sizeof *wakeup);

    weft__wakeup_init(wakeup, task);
    model_spawn(fire, wakeup);
    return wakeup;
}

static void thread_may_time_out_and_wait_again(void)
{
    struct weft__wakeup *wakeup = start_firing(NULL);

    MODEL_ASSERT(weft__wakeup_wait(wakeup, 1) || weft__wakeup_wait(wakeup, WEFT__NEVER));
    weft__note_read(&news);
    free(wakeup);
}

WEFT_ASYNC(void, wait_and_free, (), (struct weft__wakeup * wakeup;))
{
    WEFT_BEGIN;
    self->wakeup = start_firing(weft__here->task);
    while (!weft__wakeup_fired(self->wakeup))
        WEFT_SUSPEND();
    weft__note_read(&news);
    free(self->wakeup);
    WEFT_RETURN();
}

static void task_may_be_polled_at_any_moment(void)
{
    WEFT_HANDLE(void) handle;

    model_scheduler_reset();
    MODEL_START(wait_and_free(), &handle);
    weft_cancel(handle);
    weft_detach(&handle);
}

WEFT_ASYNC(int, wait_until_cancelled, (), ())
{
    WEFT_BEGIN;
    WEFT_SUSPEND();
    while (!weft_cancelled())
        WEFT_SUSPEND();
    WEFT_RETURN(0);
}

static void timer_fires_as_its_task_is_cancelled(void)
{
    WEFT_HANDLE(int) handle;

    model_scheduler_reset();
    if (model_choose(2))
        MODEL_START(weft_sleep(1), &handle);
    else
        MODEL_START(weft_timeout(1, wait_until_cancelled()), &handle);
    model_settle();
    weft_cancel(handle);
    weft_detach(&handle);
    model_advance_time(WEFT_SECONDS(1));
}

static void cancel_and_release(void *token)
{
    weft__note_write(&news);
    weft_token_cancel(token);
    weft_token_release(token);
}

WEFT_ASYNC(void, wait_for_a_child_of, ((weft_token *, parent)), (weft_token * token;))
{
    WEFT_BEGIN;
    MODEL_ASSERT(weft_token_create(&self->token, self->parent) == 0);
    weft_token_release(self->parent);
    if (!weft_token_is_cancelled(self->token))
        WEFT_AWAIT(weft_token_cancelled(self->token));
    weft__note_read(&news);
    weft_token_release(self->token);
    WEFT_RETURN();
}

static void token_reaches_a_child_that_is_just_being_made(void)
{
    weft_token *parent;

    model_scheduler_reset();
    MODEL_ASSERT(weft_token_create(&parent, NULL) == 0);
    MODEL_START(wait_for_a_child_of(weft_token_retain(parent)), NULL);
    cancel_and_release(parent);
}

static const struct model models[] = {
    MODEL(thread_may_time_out_and_wait_again),
    MODEL(task_may_be_polled_at_any_moment),
    MODEL(timer_fires_as_its_task_is_cancelled),
    MODEL(token_reaches_a_child_that_is_just_being_made),
    {0},
};

Test(wakeup, is_never_lost_and_never_touches_a_waiter_that_has_gone)
{
    static const struct model_survivor survivors[] = {
        {"weft__token_hold: load &token->stripes ACQUIRE to RELAXED",
         "No token splits here, and the models of task/stripes.c catch it."},
        {0},
    };

    cr_assert(model_verify(
        &(struct model_mutation){"task/wakeup. task/token.c time/wheel.c", models, survivors}));
}
