/* Scopes and tokens that several workers use, and that therefore split into stripes. */
#include "support/tasks.h"
#include "task/scope.h"

enum {
    CHILDREN = 600
};

/* Each child ends on the other worker before the next is spawned. */
WEFT_ASYNC(void, make_it_split, ((WEFT_SCOPE(void), scope)), (int round;))
{
    WEFT_BEGIN;
    for (self->round = 0; self->round < WEFT__HANDOVERS_BEFORE_SPLIT; self->round++) {
        CHECK_EQ(weft_scope_spawn_to(self->scope, !weft_worker_number(), give(0)), 0);
        CHECK_AWAIT(weft_scope_join(self->scope), 0);
    }
    CHECK(weft__load(&WEFT__SCOPE(self->scope)->stripes, ACQUIRE));
    WEFT_RETURN();
}

WEFT_ASYNC(void, multiply, ((WEFT_SCOPE(void), scope), (int, depth), (atomic_int *, leaves)), ())
{
    WEFT_BEGIN;
    *self->leaves += self->depth == 0;
    for (int worker = 0; self->depth > 0 && worker < 2; worker++)
        CHECK_EQ(weft_scope_spawn_to(self->scope, worker,
                                     multiply(self->scope, self->depth - 1, self->leaves)),
                 0);
    WEFT_RETURN();
}

WEFT_ASYNC(void, use_a_split_scope, (), (WEFT_SCOPE(void) scope; atomic_int count;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope, .cancel_on_error = true);
    WEFT_AWAIT(make_it_split(self->scope));
    self->count = 0;
    CHECK_EQ(weft_scope_spawn(self->scope, multiply(self->scope, 9, &self->count)), 0);
    CHECK_AWAIT(weft_scope_join(self->scope), 0);
    CHECK_EQ(self->count, 1 << 9);

    self->count = 0;
    for (int i = 0; i < CHILDREN; i++)
        CHECK_EQ(weft_scope_place(self->scope, wait_for_cancel(&self->count)), 0);
    CHECK_EQ(WEFT__SCOPE(self->scope)->child_count, 0);
    CHECK_EQ(weft_scope_place(self->scope, give(-EIO)), 0);
    CHECK_AWAIT(weft_scope_join(self->scope), -EIO);
    CHECK_EQ(self->count, CHILDREN);
    CHECK_EQ(weft_scope_place(self->scope, wait_for_cancel(NULL)), 0);
    WEFT_RETURN();
}

Test(stripes, a_split_scope_joins_and_cancels_all_its_children)
{
    int status = -1;

    RUN(weft_on_worker(0, use_a_split_scope(), &status), .workers = 2);
    cr_assert_eq(status, 0);
}

WEFT_ASYNC(int, wait_under_a_child_of, ((weft_token *, parent), (atomic_int *, started)),
           (weft_token * own; int error;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_token_create(&self->own, self->parent), 0);
    WEFT_AWAIT(self->error, weft_with_token(self->own, wait_for_cancel(self->started)));
    weft_token_release(self->own);
    WEFT_RETURN(self->error);
}

/* A token starts with its count. */
static uint64_t references_to(const weft_token *token)
{
    return atomic_load((const _Atomic uint64_t *)(const void *)token);
}

Test(stripes, a_split_token_shares_no_count_and_fires_every_stripe)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    static WEFT_HANDLE(int) tasks[CHILDREN];
    weft_token *root, *token;
    atomic_int started = 0;
    int result;

    cr_assert_eq(weft_token_create(&root, NULL), 0);
    cr_assert_eq(weft_token_create(&token, root), 0);
    for (int i = 0; i < WEFT__HANDOVERS_BEFORE_SPLIT; i++) {
        CHECK_EQ(weft_spawn_to(runtime, i % 2, weft_with_token(token, give(0)), &tasks[0]), 0);
        CHECK_EQ(weft_join_wait(&tasks[0], NULL, PATIENCE), 0);
    }
    for (int i = 0; i < CHILDREN; i += 2) {
        CHECK_EQ(weft_spawn_to(runtime, i / 2 % 2,
                               weft_with_token(token, wait_for_cancel(&started)), &tasks[i]),
                 0);
        CHECK_EQ(weft_spawn_to(runtime, i / 2 % 2, wait_under_a_child_of(token, &started),
                               &tasks[i + 1]),
                 0);
    }
    SPIN_UNTIL(started == CHILDREN);
    cr_assert_leq(references_to(token), 4, "ours, and one for each thread");
    weft_token_release(token);
    weft_token_cancel(root);
    for (int i = 0; i < CHILDREN; i++) {
        CHECK_EQ(weft_join_wait(&tasks[i], &result, PATIENCE), 0);
        CHECK_EQ(result, -ECANCELED);
    }
    cr_assert_eq(references_to(root), 1, "the token has been freed");
    weft_token_release(root);
    stop_runtime(runtime);
}
