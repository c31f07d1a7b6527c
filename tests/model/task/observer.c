/* Cancellation that is carried inwards: observers, links, awaited children and scopes. */
#include "stand_in/scheduler.h"
#include "task/create.h"
#include "task/region_chain.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static struct shared {
    WEFT_HANDLE(int) handle;
    int reason;
} shared;

static void reset(void)
{
    model_scheduler_reset();
    shared = (struct shared){0};
}

static void cancel_and_join(void)
{
    weft__note_write(&shared.reason);
    weft_cancel(shared.handle);
    MODEL_ASSERT(weft_join_wait(&shared.handle, NULL, WEFT_FOREVER) == 0);
}

WEFT_ASYNC(int, wait_for_the_error, (), ())
{
    WEFT_BEGIN;
    while (!weft__region_find_cancelled(weft__here->strand->region))
        WEFT_SUSPEND();
    weft__note_read(&shared.reason);
    WEFT_RETURN(0);
}

/* An awaited child that never gets a task is the simplest observer. */
static struct weft__awaited_child *observe_the_root(void)
{
    struct weft__awaited_child *awaited = malloc(sizeof *awaited);

    weft__awaited_child_init(awaited, &weft__here->task->strand.root);
    return awaited;
}

static void stop_and_free(struct weft__awaited_child *awaited)
{
    weft__stop_observing(weft__here, &weft__here->task->strand.root, &awaited->observer);
    free(awaited);
}

/* The linked region never looks at the root, so it ends only if the cancellation reaches it. */
WEFT_ASYNC(int, edit_the_list_and_wait, (), ())
{
    WEFT_BEGIN;
    {
        bool is_at_the_head = model_choose(2);
        struct weft__awaited_child *awaited = is_at_the_head ? NULL : observe_the_root();

        MODEL_ASSERT(weft__region_link(weft__here, weft__here->strand->region));
        stop_and_free(awaited ? awaited : observe_the_root());
    }
    WEFT_TRY(wait_for_the_error());
    WEFT_RETURN(0);
}

static WEFT_TASK_LOCAL_KEY(int) key;

static void cancellation_survives_an_edit_of_the_list(void)
{
    reset();
    MODEL_START(weft_with_task_local(key, NULL, edit_the_list_and_wait()), &shared.handle);
    cancel_and_join();
}

WEFT_ASYNC(int, come_and_go, (), ())
{
    WEFT_BEGIN;
    stop_and_free(observe_the_root());
    WEFT_RETURN(0);
}

static void observer_is_freed_as_it_is_told(void)
{
    reset();
    MODEL_START(come_and_go(), &shared.handle);
    cancel_and_join();
}

static struct attachment {
    struct weft__awaited_child *awaited;
    struct weft__task *child;
} attachment;

static void attach(void *unused)
{
    (void)unused;
    attachment.child = calloc(1, sizeof *attachment.child);
    weft__store(&attachment.child->state, WEFT__ACTIVE, RELAXED);
    weft__awaited_child_attach(attachment.awaited, attachment.child);
}

WEFT_ASYNC(int, offer_to_a_thief, (), (int thief;))
{
    WEFT_BEGIN;
    attachment.awaited = observe_the_root();
    self->thief = model_spawn(attach, NULL);
    WEFT_AWAIT(wait_for_the_error());
    model_join(self->thief);
    stop_and_free(attachment.awaited);
    MODEL_ASSERT(weft__error_in_state(weft__load(&attachment.child->strand.root.state, RELAXED)) ==
                 -ECANCELED);
    free(attachment.child);
    WEFT_RETURN(0);
}

static void child_is_attached_as_its_parent_is_cancelled(void)
{
    reset();
    MODEL_START(offer_to_a_thief(), &shared.handle);
    cancel_and_join();
}

WEFT_ASYNC(int, own_a_timed_scope, (), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope, .deadline = 2);
    MODEL_ASSERT(weft_scope_spawn(self->scope, weft_yield()) == 0);
    WEFT_RETURN(0);
}

static void scope_closes_as_its_deadline_passes(void)
{
    reset();
    MODEL_START(own_a_timed_scope(), NULL);
    model_advance_time(WEFT_SECONDS(1));
}

static const struct model models[] = {
    MODEL(cancellation_survives_an_edit_of_the_list),
    MODEL(observer_is_freed_as_it_is_told),
    MODEL(child_is_attached_as_its_parent_is_cancelled, .weak_steps = 1),
    MODEL(scope_closes_as_its_deadline_passes, .weak_steps = 1),
    {0},
};

Test(observer, hears_once_and_is_never_touched_after_it_has_stopped)
{
    cr_assert(
        model_verify(&(struct model_mutation){"task/observer.c task/region.h", models, NULL}));
}
