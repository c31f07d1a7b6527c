/* Cancellation tokens. */
#include "support/tasks.h"

Test(token, firing_from_a_thread_cancels_its_subtree_only)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    weft_token *root, *middle, *leaf, *sibling, *late;
    WEFT_HANDLE(int) under_leaf, watcher;
    atomic_int started = 0;
    int result = 1;

    cr_assert_eq(weft_token_create(&root, NULL), 0);
    cr_assert_eq(weft_token_create(&middle, root), 0);
    cr_assert_eq(weft_token_create(&sibling, root), 0);
    cr_assert_eq(weft_token_create(&leaf, middle), 0);
    weft_token_release(middle);
    cr_assert_eq(
        weft_runtime_spawn(runtime, weft_with_token(leaf, wait_for_cancel(&started)), &under_leaf),
        0);
    cr_assert_eq(weft_runtime_spawn(runtime, weft_token_cancelled(leaf), &watcher), 0);
    SPIN_UNTIL(started);

    weft_token_cancel(sibling);
    cr_assert(!weft_token_is_cancelled(root) && !weft_token_is_cancelled(leaf));
    weft_token_cancel(root);
    cr_assert_eq(weft_join_wait(&under_leaf, &result, PATIENCE), 0);
    cr_assert_eq(result, -ECANCELED);
    cr_assert_eq(weft_join_wait(&watcher, &result, PATIENCE), 0);
    cr_assert_eq(result, 0);

    cr_assert_eq(weft_token_create(&late, leaf), 0);
    cr_assert_eq(weft_block_on(runtime, weft_with_token(late, weft_sleep(0)), &result), 0);
    cr_assert_eq(result, -ECANCELED);
    weft_token_release(root);
    weft_token_release(sibling);
    weft_token_release(leaf);
    weft_token_release(late);
    stop_runtime(runtime);
}

/* The children are pinned here, so none starts before the last reference of ours has gone. */
WEFT_ASYNC(void, release_before_children_start, (),
           (weft_token * inner, *outer, *other; WEFT_HANDLE(int) direct, nested; int results[2];))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_token_create(&self->inner, NULL), 0);
    CHECK_EQ(weft_token_create(&self->outer, NULL), 0);
    CHECK_EQ(weft_spawn_local(weft_with_token(self->inner, weft_yield()), &self->direct), 0);
    {
        __auto_type inside = weft_timeout(PATIENCE, weft_with_token(self->inner, weft_yield()));

        CHECK_EQ(weft_spawn_local(weft_with_token(self->outer, inside), &self->nested), 0);
    }
    weft_token_cancel(self->inner);
    weft_token_release(self->outer);
    weft_token_release(self->inner);
    /* Had the fired token been freed, this one would take its memory. */
    CHECK_EQ(weft_token_create(&self->other, NULL), 0);
    CHECK_AWAIT(weft_join(&self->direct, &self->results[0]), 0);
    CHECK_AWAIT(weft_join(&self->nested, &self->results[1]), 0);
    CHECK_EQ(self->results[0], -ECANCELED);
    CHECK_EQ(self->results[1], -ECANCELED);
    weft_token_release(self->other);
    WEFT_RETURN();
}

Test(token, a_spawn_takes_its_reference_at_once)
{
    RUN(release_before_children_start(), .workers = 1);
}

/* A token starts with its count. */
static uint64_t references_to(const weft_token *token)
{
    return atomic_load((const _Atomic uint64_t *)(const void *)token);
}

Test(token, a_task_gives_its_reference_back_whether_it_runs_or_is_refused)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    weft_token *token;

    cr_assert_eq(weft_token_create(&token, NULL), 0);
    cr_assert_eq(weft_block_on(runtime, weft_shield(weft_with_token(token, give(1))), NULL), 0);
    cr_assert_eq(weft_worker_retire(runtime, 1), 0);
    cr_assert_eq(weft_spawn_to(runtime, 1, weft_with_token(token, give(1)), NULL), -ESRCH);
    cr_assert_eq(references_to(token), 1);
    weft_token_release(token);
    stop_runtime(runtime);
}

Test(token, a_very_deep_chain_fires_and_is_freed)
{
    weft_token *root, *deepest;

    cr_assert_eq(weft_token_create(&root, NULL), 0);
    deepest = weft_token_retain(root);
    for (int i = 0; i < 200000; i++) {
        weft_token *parent = deepest;

        CHECK_EQ(weft_token_create(&deepest, parent), 0);
        weft_token_release(parent);
    }
    weft_token_cancel(root);
    cr_assert(weft_token_is_cancelled(deepest));
    weft_token_release(root);
    weft_token_release(deepest);
}
