/* A tree of spawned tasks is walked depth first, so few of its tasks are alive at once. */
#include "support/tasks.h"

enum {
    WIDTH = 4
};

struct census {
    int alive, most;
};

static void count_birth(struct census *census)
{
    if (++census->alive > census->most)
        census->most = census->alive;
}

WEFT_ASYNC(void, join_tree, ((struct census *, census), (int, depth)),
           (WEFT_HANDLE(void) children[WIDTH]; int i;))
{
    WEFT_BEGIN;
    for (int i = 0; self->depth > 0 && i < WIDTH; i++) {
        count_birth(self->census);
        CHECK_EQ(weft_spawn(join_tree(self->census, self->depth - 1), &self->children[i]), 0);
    }
    for (self->i = 0; self->depth > 0 && self->i < WIDTH; self->i++, self->census->alive--)
        CHECK_AWAIT(weft_join(&self->children[self->i], NULL), 0);
    WEFT_RETURN();
}

WEFT_ASYNC(void, scope_tree, ((struct census *, census), (int, depth)), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope);
    for (int i = 0; self->depth > 0 && i < WIDTH; i++) {
        count_birth(self->census);
        CHECK_EQ(weft_scope_spawn(self->scope, scope_tree(self->census, self->depth - 1)), 0);
    }
    CHECK_AWAIT(weft_scope_join(self->scope), 0);
    self->census->alive--;
    WEFT_RETURN();
}

Test(depth_first, a_tree_of_87000_tasks_keeps_under_2000_alive)
{
    struct census joined = {0}, scoped = {0};

    RUN(join_tree(&joined, 8), .on_caller_thread = true);
    RUN(scope_tree(&scoped, 8), .on_caller_thread = true);
    cr_assert_lt(joined.most, 2000);
    cr_assert_lt(scoped.most, 2000);
}

WEFT_ASYNC(void, spawn_and_join_until, ((int *, own), (const int *, other)),
           (WEFT_HANDLE(int) child;))
{
    WEFT_BEGIN;
    for (; *self->own < 10000 || *self->other < 10000; ++*self->own) {
        CHECK(*self->own < 20000);
        CHECK_EQ(weft_spawn(give(1), &self->child), 0);
        CHECK_AWAIT(weft_join(&self->child, NULL), 0);
    }
    WEFT_RETURN();
}

WEFT_ASYNC(void, run_two_parents, (), (WEFT_SCOPE(void) scope; int rounds[2];))
{
    WEFT_BEGIN;
    self->rounds[0] = self->rounds[1] = 0;
    WEFT_SCOPE_OPEN(self->scope);
    for (int i = 0; i < 2; i++)
        CHECK_EQ(weft_scope_spawn(self->scope,
                                  spawn_and_join_until(&self->rounds[i], &self->rounds[!i])),
                 0);
    WEFT_RETURN();
}

Test(depth_first, two_parents_that_spawn_and_join_for_ever_take_turns)
{
    RUN(run_two_parents(), .on_caller_thread = true);
}

enum {
    CROWD = 500
};

struct crowd {
    int started, rounds;
};

WEFT_ASYNC(void, spawn_and_join_until_all_start, ((struct crowd *, crowd)),
           (WEFT_HANDLE(int) child;))
{
    WEFT_BEGIN;
    for (self->crowd->started++; self->crowd->started < CROWD;) {
        CHECK(++self->crowd->rounds < 500 * CROWD);
        CHECK_EQ(weft_spawn(give(1), &self->child), 0);
        CHECK_AWAIT(weft_join(&self->child, NULL), 0);
    }
    WEFT_RETURN();
}

/* Each round is a request, whose latency is the number of others that end meanwhile. */
WEFT_ASYNC(void, make_requests, ((struct crowd *, crowd)),
           (WEFT_HANDLE(int) children[10]; int i, began;))
{
    WEFT_BEGIN;
    for (; self->crowd->rounds < 20 * CROWD; self->crowd->rounds++) {
        self->began = self->crowd->rounds;
        CHECK_AWAIT(weft_sleep(0), 0);
        for (int i = 0; i < 10; i++)
            CHECK_EQ(weft_spawn(give(1), &self->children[i]), 0);
        for (self->i = 0; self->i < 10; self->i++)
            CHECK_AWAIT(weft_join(&self->children[self->i], NULL), 0);
        CHECK(self->crowd->rounds - self->began < 4 * CROWD);
    }
    WEFT_RETURN();
}

WEFT_ASYNC(void, run_crowd, ((bool, makes_requests)), (struct crowd crowd; WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    self->crowd = (struct crowd){0};
    WEFT_SCOPE_OPEN(self->scope);
    for (int i = 0; i < CROWD; i++) {
        if (self->makes_requests) {
            CHECK_EQ(weft_scope_spawn(self->scope, make_requests(&self->crowd)), 0);
        } else {
            CHECK_EQ(weft_scope_spawn(self->scope, spawn_and_join_until_all_start(&self->crowd)),
                     0);
        }
    }
    WEFT_RETURN();
}

Test(depth_first, hundreds_of_parents_that_spawn_and_join_for_ever_take_turns)
{
    RUN(run_crowd(false), .on_caller_thread = true);
}

Test(depth_first, later_requests_do_not_bury_the_children_of_earlier_ones)
{
    RUN(run_crowd(true), .on_caller_thread = true);
}
