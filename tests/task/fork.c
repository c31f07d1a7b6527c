/* Fork-join. */
#include "support/tasks.h"

#include <string.h>

WEFT_ASYNC(long, fork_fibonacci, ((int, n)), (long first, second;))
{
    WEFT_BEGIN;
    if (self->n < 2)
        WEFT_RETURN(self->n);
    WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(&self->first, fork_fibonacci(self->n - 1)),
                              WEFT_BRANCH(&self->second, fork_fibonacci(self->n - 2))));
    WEFT_RETURN(self->first + self->second);
}

Test(fork, forks_give_the_sequential_answer)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 4);
    long result = 0;

    cr_assert_eq(weft_block_on(runtime, fork_fibonacci(30), &result), 0);
    cr_assert_eq(result, 832040);
    stop_runtime(runtime);
}

WEFT_ASYNC(void, meet_in_parallel, (), (atomic_int arrived;))
{
    WEFT_BEGIN;
    self->arrived = 0;
    WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(NULL, spin_until(&self->arrived, &self->arrived, 2)),
                              WEFT_BRANCH(NULL, spin_until(&self->arrived, &self->arrived, 2))));
    CHECK_EQ(self->arrived, 2);
    WEFT_RETURN();
}

Test(fork, an_idle_worker_takes_the_second_call_which_borrows_from_the_frame)
{
    RUN(meet_in_parallel(), .workers = 2);
}

WEFT_ASYNC(void, wait_for_second, (), (atomic_int done; int status;))
{
    WEFT_BEGIN;
    self->done = 0;
    WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(&self->status, wait_until(&self->done, 1)),
                              WEFT_BRANCH(NULL, count_once(&self->done))));
    CHECK_EQ(self->status, 0);
    WEFT_RETURN();
}

Test(fork, the_second_call_runs_while_the_first_waits_on_one_worker)
{
    RUN(wait_for_second(), .on_caller_thread = true);
}

WEFT_ASYNC(void, time_out_both, (), (int first, second, status;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(weft_timeout(WEFT_MS(1),
                            weft_fork_join(WEFT_BRANCH(&self->first, wait_for_cancel(NULL)),
                                           WEFT_BRANCH(&self->second, wait_for_cancel(NULL))),
                            &self->status));
    CHECK_EQ(self->first, -ETIMEDOUT);
    CHECK_EQ(self->second, -ETIMEDOUT);
    CHECK_EQ(self->status, -ETIMEDOUT);
    WEFT_RETURN();
}

Test(fork, a_deadline_reaches_both_calls)
{
    RUN(time_out_both(), .workers = 2);
}

WEFT_ASYNC(long, count_leaves, ((int, depth)), (long left, right;))
{
    WEFT_BEGIN;
    if (self->depth == 0) {
        WEFT_AWAIT(weft_yield());
        WEFT_RETURN(1);
    }
    WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(&self->left, count_leaves(self->depth - 1)),
                              WEFT_BRANCH(&self->right, count_leaves(self->depth - 1))));
    WEFT_RETURN(self->left + self->right);
}

Test(fork, a_tree_whose_leaves_suspend_is_counted_once)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 3);
    long leaves = 0;

    cr_assert_eq(weft_block_on(runtime, count_leaves(14), &leaves), 0);
    cr_assert_eq(leaves, 1 << 14);
    stop_runtime(runtime);
}

WEFT_ASYNC(void, do_nothing, (), ())
{
    WEFT_BEGIN;
    WEFT_RETURN();
}

WEFT_ASYNC(int, fork_a_timed_receive, ((WEFT_RECEIVER(int), receiver)), (int status, value;))
{
    WEFT_BEGIN;
    /* Deeper segments are larger, and a fork runs in line only if its calls fit. */
    if (self->weft__header.room < 1024) {
        WEFT_AWAIT(self->status, fork_a_timed_receive(self->receiver));
        WEFT_RETURN(self->status);
    }
    /* The fork's frame goes here, and must be written before the receive looks at it. */
    *(const weft__function *volatile *)(void *)(self + 1) = NULL;
    WEFT_AWAIT(weft_fork_join(
        WEFT_BRANCH(&self->status,
                    weft_timeout(WEFT_MS(1), weft_channel_recv(self->receiver, &self->value))),
        WEFT_BRANCH(NULL, do_nothing())));
    WEFT_RETURN(self->status);
}

WEFT_ASYNC(void, fork_in_a_branch, (),
           (WEFT_SENDER(int) sender; WEFT_RECEIVER(int) receiver; int status;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_channel_create(&self->sender, &self->receiver, 1), 0);
    WEFT_AWAIT(weft_join_all(WEFT_BRANCH(&self->status, fork_a_timed_receive(self->receiver)),
                             WEFT_BRANCH(NULL, do_nothing())));
    CHECK_EQ(self->status, -ETIMEDOUT);
    weft_channel_release(&self->sender);
    weft_channel_release(&self->receiver);
    WEFT_RETURN();
}

Test(fork, a_call_may_be_a_timed_receive_while_the_fork_is_inside_a_branch)
{
    RUN(fork_in_a_branch(), .workers = 1, .max_workers = 1);
}

static WEFT_TASK_LOCAL_KEY(char) label;

WEFT_ASYNC(void, wait_inside_regions, ((atomic_int *, gate)), ())
{
    WEFT_BEGIN;
    CHECK_AWAIT(
        weft_with_task_local(label, "first's", weft_timeout(PATIENCE, wait_until(self->gate, 1))),
        0);
    WEFT_RETURN();
}

WEFT_ASYNC(void, check_the_label, ((atomic_int *, gate)), ())
{
    WEFT_BEGIN;
    CHECK(strcmp(weft_task_local(label), "fork's") == 0);
    ++*self->gate;
    WEFT_RETURN();
}

WEFT_ASYNC(void, fork_with_room, ((uint32_t, room)), (atomic_int gate;))
{
    WEFT_BEGIN;
    if (self->weft__header.room < self->room) {
        WEFT_AWAIT(fork_with_room(self->room));
        WEFT_RETURN();
    }
    atomic_init(&self->gate, 0);
    WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(NULL, wait_inside_regions(&self->gate)),
                              WEFT_BRANCH(NULL, check_the_label(&self->gate))));
    WEFT_RETURN();
}

Test(fork, the_second_call_inherits_no_region_from_inside_the_first)
{
    for (uint32_t room = 0; room <= 1024; room += 128)
        RUN(weft_with_task_local(label, "fork's", fork_with_room(room)), .workers = 1,
            .max_workers = 1);
}
