/* Which tasks a shutdown cancels itself, and which it leaves to their parents. */
#include "support/harness.h"

static atomic_int waiting, released;
static atomic_bool spawned;

WEFT_ASYNC(int, wait_for_ever, (), ())
{
    WEFT_BEGIN;
    waiting++;
    CHECK_AWAIT(weft_sleep(WEFT_FOREVER), -ECANCELED);
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, spawn_once_cancelled, (), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(wait_for_ever());
    CHECK_EQ(weft_spawn(wait_for_ever(), NULL), 0);
    spawned = true;
    WEFT_RETURN(0);
}

Test(cancelling_shutdown, reaches_what_a_forked_call_spawns_meanwhile)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);

    cr_assert_eq(weft_runtime_spawn(runtime,
                                    weft_fork_join(WEFT_BRANCH(NULL, wait_for_ever()),
                                                   WEFT_BRANCH(NULL, spawn_once_cancelled())),
                                    NULL),
                 0);
    SPIN_UNTIL(waiting == 2);
    stop_runtime(runtime);
    cr_assert(spawned);
}

WEFT_ASYNC(int, work_until_released, (), ())
{
    WEFT_BEGIN;
    waiting++;
    do
        CHECK_AWAIT(weft_yield(), 0);
    while (!released);
    CHECK_AWAIT(weft_yield(), 0);
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, work_in_a_scope, (), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope);
    CHECK_EQ(weft_scope_spawn(self->scope, work_until_released()), 0);
    CHECK_AWAIT(weft_scope_join(self->scope), 0);
    CHECK_EQ(weft_scope_spawn(self->scope, work_until_released()), 0);
    WEFT_RETURN(0);
}

Test(cancelling_shutdown, spares_the_children_of_a_shielded_scope)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);

    cr_assert_eq(weft_runtime_spawn(runtime, weft_shield(work_in_a_scope()), NULL), 0);
    SPIN_UNTIL(waiting == 1);
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_CANCEL, 0), -ETIMEDOUT);
    released = true;
    stop_runtime(runtime);
    cr_assert_eq(waiting, 2);
}

WEFT_ASYNC(int, wait_in_a_scope, (), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope);
    CHECK_EQ(weft_scope_spawn(self->scope, spawn_once_cancelled()), 0);
    WEFT_RETURN(0);
}

Test(cancelling_shutdown, reaches_the_children_of_other_scopes)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);

    cr_assert_eq(weft_runtime_spawn(runtime, wait_in_a_scope(), NULL), 0);
    SPIN_UNTIL(waiting == 1);
    stop_runtime(runtime);
    cr_assert(spawned);
}
