/* Scopes. */
#include "support/tasks.h"

WEFT_ASYNC(void, count_later, ((atomic_int *, counter)), ())
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_sleep(WEFT_US(200)), 0);
    ++*self->counter;
    WEFT_RETURN();
}

WEFT_ASYNC(void, lend_to_children, (), (WEFT_SCOPE(void) scope; atomic_int counter;))
{
    WEFT_BEGIN;
    self->counter = 0;
    WEFT_DEFER {
        CHECK_EQ(self->counter, 100);
    }
    WEFT_SCOPE_OPEN(self->scope);
    for (int i = 0; i < 100; i++)
        CHECK_EQ(weft_scope_place(self->scope, count_later(&self->counter)), 0);
    WEFT_RETURN();
}

Test(scope, joins_its_children_before_earlier_cleanups)
{
    RUN(lend_to_children(), .workers = 3);
}

WEFT_ASYNC(void, take_some_results, (), (WEFT_SCOPE(int) scope; int value;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope);
    CHECK_AWAIT(weft_scope_next(self->scope, &self->value), -ECHILD);
    CHECK_EQ(weft_scope_spawn(self->scope, wait_for_cancel(NULL), .drop_result = drop_int), 0);
    CHECK_EQ(weft_scope_spawn(self->scope, give_later(7, WEFT_US(100)), .drop_result = drop_int),
             0);
    CHECK_AWAIT(weft_scope_next(self->scope, &self->value), 0);
    CHECK_EQ(self->value, 7);
    CHECK_AWAIT(weft_timeout(WEFT_US(100), weft_scope_next(self->scope, &self->value)), -ETIMEDOUT);
    weft_scope_cancel(self->scope);
    CHECK_AWAIT(weft_scope_join(self->scope), -ECANCELED);
    WEFT_RETURN();
}

Test(scope, gives_results_as_they_finish_and_drops_the_rest)
{
    RUN(take_some_results(), .workers = 2);
    cr_assert_eq(dropped_sum, -ECANCELED);
}

WEFT_ASYNC(void, fail_one_child, (), (WEFT_SCOPE(void) scope; atomic_int started;))
{
    WEFT_BEGIN;
    self->started = 0;
    WEFT_SCOPE_OPEN(self->scope, .cancel_on_error = true, .limit = 3);
    CHECK_EQ(weft_scope_spawn(self->scope, give_later(-EIO, WEFT_US(100))), 0);
    for (int i = 0; i < 10; i++)
        CHECK_EQ(weft_scope_spawn(self->scope, wait_for_cancel(&self->started)), 0);
    CHECK_AWAIT(weft_scope_join(self->scope), -EIO);
    CHECK_EQ(self->started, 10);
    CHECK_AWAIT(weft_scope_room(self->scope), -ECANCELED);
    CHECK_EQ(weft_cancelled(), 0);
    WEFT_RETURN();
}

Test(scope, the_first_error_cancels_the_rest_which_still_enter)
{
    RUN(fail_one_child(), .workers = 2);
}

WEFT_ASYNC(void, stay_within, ((atomic_int *, running), (atomic_int *, ended), (int, limit)), ())
{
    WEFT_BEGIN;
    CHECK(++*self->running <= self->limit);
    WEFT_AWAIT(weft_sleep(WEFT_US(20)));
    --*self->running;
    ++*self->ended;
    WEFT_RETURN();
}

WEFT_ASYNC(void, limit_children, (),
           (WEFT_SCOPE(void) scope; atomic_int running, ended; int spawned;))
{
    WEFT_BEGIN;
    self->running = self->ended = 0;
    WEFT_SCOPE_OPEN(self->scope, .limit = 4);
    for (self->spawned = 0; self->spawned < 400; self->spawned++) {
        if (self->spawned >= 200) {
            CHECK_AWAIT(weft_scope_room(self->scope), 0);
            CHECK(self->spawned - self->ended < 4);
        }
        CHECK_EQ(weft_scope_place(self->scope, stay_within(&self->running, &self->ended, 4)), 0);
    }
    CHECK_AWAIT(weft_scope_join(self->scope), 0);
    CHECK_EQ(self->ended, 400);
    WEFT_RETURN();
}

Test(scope, a_limit_bounds_what_runs_and_room_bounds_what_waits)
{
    RUN(limit_children(), .workers = 3);
}

WEFT_ASYNC(int, grow_tree, ((int, depth), (atomic_int *, leaves)), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    if (self->depth == 0) {
        CHECK_AWAIT(wait_for_cancel(self->leaves), -ETIMEDOUT);
        WEFT_RETURN(0);
    }
    WEFT_SCOPE_OPEN(self->scope);
    for (int i = 0; i < 3; i++)
        CHECK_EQ(weft_scope_spawn(self->scope, grow_tree(self->depth - 1, self->leaves)), 0);
    WEFT_RETURN(0);
}

WEFT_ASYNC(void, time_out_trees, (), (WEFT_SCOPE(void) scope; atomic_int leaves;))
{
    WEFT_BEGIN;
    self->leaves = 0;
    CHECK_AWAIT(weft_timeout(WEFT_MS(1), grow_tree(4, &self->leaves)), 0);
    CHECK_EQ(self->leaves, 81);
    WEFT_SCOPE_OPEN(self->scope, .deadline = weft_after(WEFT_MS(1)));
    CHECK_EQ(weft_scope_spawn(self->scope, grow_tree(2, &self->leaves)), 0);
    CHECK_AWAIT(weft_scope_join(self->scope), -ETIMEDOUT);
    WEFT_RETURN();
}

Test(scope, deadlines_flow_down_through_owners_that_are_closing)
{
    RUN(time_out_trees(), .workers = 3);
}

WEFT_ASYNC(void, leave_a_child, ((bool, cancel_on_exit)), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope, .cancel_on_exit = self->cancel_on_exit, .pinned = true);
    CHECK_EQ(weft_scope_spawn(self->scope, wait_for_cancel(NULL), .drop_result = drop_int), 0);
    WEFT_RETURN();
}

WEFT_ASYNC(void, leave_children, (), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(leave_a_child(true));
    WEFT_AWAIT(weft_select(WEFT_BRANCH(NULL, leave_a_child(false)),
                           WEFT_BRANCH(NULL, weft_sleep(WEFT_US(100)))));
    WEFT_RETURN();
}

Test(scope, children_are_cancelled_on_exit_or_when_their_branch_loses)
{
    RUN(leave_children(), .workers = 2);
    cr_assert_eq(dropped_sum, -2 * ECANCELED);
}

/* As a later version's header would declare them. */
typedef struct {
    weft_scope_options known;
    uint64_t added;
} newer_options;

WEFT_ASYNC(void, open_with_newer_options, ((uint64_t, added), (int, expected)),
           (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
#define weft_scope_options newer_options
#define weft__scope_open(owner, site, keeps, ...) \
    weft__scope_open(owner, site, keeps, (const void *)__VA_ARGS__)
    WEFT_SCOPE_OPEN(self->scope, .added = self->added);
#undef weft__scope_open
#undef weft_scope_options
    CHECK_EQ(weft_scope_spawn(self->scope, give(1)), self->expected);
    CHECK_AWAIT(weft_scope_room(self->scope), self->expected);
    CHECK_AWAIT(weft_scope_join(self->scope), self->expected);
    WEFT_RETURN();
}

Test(scope, an_option_from_a_newer_header_is_an_error_only_if_it_is_set)
{
    RUN(open_with_newer_options(0, 0), .workers = 1);
    RUN(open_with_newer_options(1, -EINVAL), .workers = 1);
}
