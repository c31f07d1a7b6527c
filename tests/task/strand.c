/* What happens when a frame cannot be allocated. */
#include "support/tasks.h"

/* Its frame always needs the allocator. */
WEFT_ASYNC(int, huge, (), (char data[1 << 20];))
{
    WEFT_BEGIN;
    WEFT_RETURN(1);
}

WEFT_ASYNC(int, call_huge, ((int, depth), (int *, cleaned)), ())
{
    WEFT_BEGIN;
    WEFT_DEFER {
        WEFT_AWAIT(weft_yield());
        ++*self->cleaned;
    }
    test_memory.refuse = self->depth == 0;
    if (self->depth > 0)
        WEFT_AWAIT(call_huge(self->depth - 1, self->cleaned));
    else
        WEFT_AWAIT(huge());
    CHECK(!"an abandoned function went on");
    WEFT_RETURN(0);
}

WEFT_ASYNC(void, fork_huge, ((int *, cleaned)), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(NULL, call_huge(0, self->cleaned)),
                              WEFT_BRANCH(NULL, wait_for_cancel(NULL))));
    CHECK(!"an abandoned function went on");
    WEFT_RETURN();
}

WEFT_ASYNC(void, catch_abandonment, (), (WEFT_SCOPE(void) scope; int cleaned, status;))
{
    WEFT_BEGIN;
    self->cleaned = 0;
    CHECK_AWAIT(weft_shield(weft_timeout(PATIENCE, call_huge(2, &self->cleaned)), &self->status),
                0);
    CHECK(self->status == -ENOMEM && self->cleaned == 3);

    test_memory.refuse = false;
    CHECK_AWAIT(weft_select(WEFT_BRANCH(NULL, call_huge(0, &self->cleaned))), -ENOMEM);
    CHECK_AWAIT(weft_join_all(WEFT_BRANCH(NULL, give(1)), WEFT_BRANCH(NULL, huge())), -ENOMEM);
    CHECK_EQ(weft_spawn(huge(), NULL), -ENOMEM);

    test_memory.refuse = false;
    WEFT_AWAIT(weft_shield(fork_huge(&self->cleaned), &self->status));
    CHECK(self->status == -ENOMEM && self->cleaned == 5);

    test_memory.refuse = false;
    WEFT_SCOPE_OPEN(self->scope);
    CHECK_EQ(weft_scope_spawn(self->scope, call_huge(0, &self->cleaned), .drop_result = drop_int),
             0);
    CHECK_AWAIT(weft_scope_join(self->scope), -ENOMEM);
    WEFT_RETURN();
}

Test(abandonment, runs_cleanups_up_to_whatever_can_report_it)
{
    RUN(catch_abandonment(), .on_caller_thread = true);
}

/* It is abandoned, and suspends in its clean-up while there is still no memory for a task. */
WEFT_ASYNC(void, lose_memory_for_a_while, (), ())
{
    WEFT_BEGIN;
    WEFT_DEFER {
        WEFT_AWAIT(weft_yield());
        test_memory.refuse = false;
    }
    test_memory.refuse = true;
    WEFT_AWAIT(huge());
    WEFT_RETURN();
}

/* No other task is of its size, so making it one needs the allocator. */
WEFT_ASYNC(void, expect_cancellation, (), (char data[5000];))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_cancelled(), -ECANCELED);
    WEFT_RETURN();
}

WEFT_ASYNC(void, fork_without_a_child, (), (int status;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(weft_shield(weft_fork_join(WEFT_BRANCH(NULL, lose_memory_for_a_while()),
                                          WEFT_BRANCH(NULL, expect_cancellation())),
                           &self->status));
    CHECK_EQ(self->status, -ENOMEM);
    WEFT_RETURN();
}

Test(abandonment, of_a_first_call_never_leaves_the_second_to_run_uncancelled)
{
    RUN(fork_without_a_child(), .on_caller_thread = true);
}

Test(abandonment, reaches_the_join_of_the_task)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    int cleaned = 0, result = 5;

    cr_assert_eq(weft_block_on(runtime, call_huge(3, &cleaned), &result), -ENOMEM);
    cr_assert(cleaned == 4 && result == 5);
    stop_runtime(runtime);
}
