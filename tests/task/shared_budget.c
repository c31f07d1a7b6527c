/* Branches of one task share its budget. One that spends it all must not stop the others. */
#include "support/harness.h"

static atomic_bool done;

WEFT_ASYNC(void, spend_budget_until_done, (), (weft_token * fired; weft_time deadline;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_token_create(&self->fired, NULL), 0);
    weft_token_cancel(self->fired);
    for (self->deadline = real_time() + PATIENCE; !done;) {
        CHECK(real_time() < self->deadline);
        CHECK_AWAIT(weft_token_cancelled(self->fired), 0);
    }
    weft_token_release(self->fired);
    WEFT_RETURN();
}

WEFT_BLOCKING(void, finish_on_the_pool, ())
{
    done = true;
}

WEFT_ASYNC(void, finish_in_a_task, (), ())
{
    WEFT_BEGIN;
    done = true;
    WEFT_RETURN();
}

WEFT_ASYNC(void, select_to_finish, (), ())
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_select(WEFT_BRANCH(NULL, finish_in_a_task())), 1);
    WEFT_RETURN();
}

WEFT_ASYNC(void, offload_to_finish, (), ())
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_offload(finish_on_the_pool(), NULL), 0);
    WEFT_RETURN();
}

WEFT_ASYNC(int, finish_setting_up, (), ())
{
    WEFT_BEGIN;
    done = true;
    WEFT_RETURN(0);
}

WEFT_ASYNC(void, once_to_finish, (), ())
{
    static weft_once once;

    WEFT_BEGIN;
    CHECK_AWAIT(weft_once_run(&once, finish_setting_up()), 0);
    WEFT_RETURN();
}

#define BESIDE_A_SPENDER(call) \
    weft_join_all(WEFT_BRANCH(NULL, spend_budget_until_done()), WEFT_BRANCH(NULL, call))

Test(shared_budget, a_select_starts_beside_a_branch_that_is_always_ready)
{
    RUN(BESIDE_A_SPENDER(select_to_finish()), .workers = 1);
}

Test(shared_budget, an_offload_starts_beside_a_branch_that_is_always_ready)
{
    RUN(BESIDE_A_SPENDER(offload_to_finish()), .workers = 1);
}

Test(shared_budget, a_once_starts_beside_a_branch_that_is_always_ready)
{
    RUN(BESIDE_A_SPENDER(once_to_finish()), .workers = 1);
}
