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

WEFT_ASYNC(void, pause_under_cover, ((bool, in_section)), ())
{
    WEFT_BEGIN;
    WEFT_DEFER {
        if (self->in_section)
            CHECK_AWAIT(weft_yield(), 0);
    }
    if (!self->in_section)
        CHECK_AWAIT(weft_shield(weft_yield()), 0);
    WEFT_RETURN();
}

WEFT_ASYNC(void, sleep_expecting, ((int, expected)), ())
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_sleep(WEFT_US(100)), self->expected);
    released++;
    WEFT_RETURN();
}

WEFT_ASYNC(void, spawn_a_sleeper, ((int, expected)), ())
{
    WEFT_BEGIN;
    CHECK_EQ(weft_spawn(sleep_expecting(self->expected), NULL), 0);
    spawned = true;
    WEFT_RETURN();
}

/* With room, the fork runs in line. */
WEFT_ASYNC(void, fork_with_a_cover, ((uint32_t, room), (bool, in_section), (int, expected)), ())
{
    WEFT_BEGIN;
    if (self->weft__header.room < self->room)
        WEFT_AWAIT(fork_with_a_cover(self->room, self->in_section, self->expected));
    else
        WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(NULL, pause_under_cover(self->in_section)),
                                  WEFT_BRANCH(NULL, spawn_a_sleeper(self->expected))));
    WEFT_RETURN();
}

WEFT_ASYNC(void, fork_once_cancelled, ((uint32_t, room), (bool, in_section)), ())
{
    WEFT_BEGIN;
    WEFT_DEFER {
        WEFT_AWAIT(fork_with_a_cover(self->room, self->in_section, 0));
    }
    WEFT_AWAIT(wait_for_ever());
    WEFT_AWAIT(fork_with_a_cover(self->room, self->in_section, -ECANCELED));
    WEFT_RETURN();
}

Test(cancelling_shutdown, judges_a_second_call_by_where_its_fork_stands_and_not_by_the_first)
{
    for (uint32_t room = 0; room <= 1024; room += 256) {
        for (int in_section = 0; in_section < 2; in_section++) {
            weft_runtime *runtime = START_RUNTIME(.workers = 1, .max_workers = 1);

            released = 0;
            cr_assert_eq(weft_runtime_spawn(runtime, fork_once_cancelled(room, in_section), NULL),
                         0);
            stop_runtime(runtime);
            cr_assert_eq(released, 2);
        }
    }
}

WEFT_ASYNC(void, spin_until_spawned, (), ())
{
    WEFT_BEGIN;
    SPIN_UNTIL(spawned);
    WEFT_RETURN();
}

WEFT_ASYNC(void, fork_to_a_thief_while_cleaning_up, (), ())
{
    WEFT_BEGIN;
    WEFT_DEFER {
        WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(NULL, spin_until_spawned()),
                                  WEFT_BRANCH(NULL, spawn_a_sleeper(0))));
    }
    WEFT_AWAIT(wait_for_ever());
    WEFT_RETURN();
}

Test(cancelling_shutdown, spares_what_a_clean_up_sections_stolen_call_spawns)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);

    cr_assert_eq(weft_runtime_spawn(runtime, fork_to_a_thief_while_cleaning_up(), NULL), 0);
    stop_runtime(runtime);
    cr_assert_eq(released, 1);
}
