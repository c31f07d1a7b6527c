/* Notify, barrier, wait group and once. */
#include "sync/support.h"

static weft_notify notify;
static weft_barrier barrier;
static weft_wait_group group;
static weft_once once;

TASK_TEST(notify, one_wakes_the_longest_waiter_or_is_kept_once, (WEFT_HANDLE(int) first, second;))
{
    WEFT_BEGIN;
    weft_notify_one(&notify);
    weft_notify_one(&notify);
    CHECK_AWAIT(weft_notified(&notify), 0);
    START(weft_notified(&notify), &self->first);
    START(weft_notified(&notify), &self->second);
    weft_notify_one(&notify);
    weft_cancel(self->first);
    weft_cancel(self->second);
    CHECK_JOIN(&self->first, 0);
    CHECK_JOIN(&self->second, -ECANCELED);
    WEFT_RETURN();
}

TASK_TEST(notify, all_wakes_waiters_and_those_who_read_the_epoch,
          (WEFT_HANDLE(int) first, second; uint64_t epoch;))
{
    WEFT_BEGIN;
    self->epoch = weft_notify_epoch(&notify);
    START(weft_notified(&notify), &self->first);
    START(weft_notified_since(&notify, self->epoch), &self->second);
    weft_notify_all(&notify);
    CHECK_JOIN(&self->first, 0);
    CHECK_JOIN(&self->second, 0);
    CHECK_AWAIT(weft_notified_since(&notify, self->epoch), 0);
    CHECK_AWAIT(weft_timeout(0, weft_notified(&notify)), -ETIMEDOUT);
    WEFT_RETURN();
}

TASK_TEST(barrier, opens_again_and_again_and_forgets_a_cancelled_arrival,
          (WEFT_HANDLE(int) other; int round;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_barrier_arrive(&barrier), -EINVAL);
    CHECK_EQ(weft_barrier_init(&barrier, 0), -EINVAL);
    CHECK_EQ(weft_barrier_init(&barrier, 2), 0);
    for (self->round = 0; self->round < 3; self->round++) {
        CHECK_AWAIT(weft_timeout(0, weft_barrier_arrive(&barrier)), -ETIMEDOUT);
        START(weft_barrier_arrive(&barrier), &self->other);
        CHECK_AWAIT(weft_barrier_arrive(&barrier), 1);
        CHECK_JOIN(&self->other, 0);
    }
    WEFT_RETURN();
}

TASK_TEST(wait_group, is_joined_once_all_work_is_done, (WEFT_HANDLE(int) joiner;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_wait_group_join(&group), 0);
    weft_wait_group_add(&group, 2);
    START(weft_wait_group_join(&group), &self->joiner);
    weft_wait_group_done(&group);
    CHECK_AWAIT(weft_timeout(0, weft_wait_group_join(&group)), -ETIMEDOUT);
    CHECK(!weft_is_finished(self->joiner));
    weft_wait_group_done(&group);
    CHECK_JOIN(&self->joiner, 0);
    WEFT_RETURN();
}

static void finish_nothing(void)
{
    weft_wait_group_done(&group);
}

Test(wait_group, finishing_more_than_was_added_is_reported)
{
    check_misuse(finish_nothing, "weft_wait_group_done");
}

WEFT_ASYNC(void, answer_a_thread, (), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(weft_barrier_arrive(&barrier));
    weft_notify_all(&notify);
    weft_wait_group_done(&group);
    WEFT_RETURN();
}

Test(events, a_thread_waits_for_a_task)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    uint64_t epoch = weft_notify_epoch(&notify);

    weft_wait_group_add(&group, 1);
    cr_assert_eq(weft_barrier_init(&barrier, 2), 0);
    cr_assert_eq(weft_runtime_spawn(runtime, answer_a_thread(), NULL), 0);
    cr_assert_eq(weft_notified_since_wait(&notify, epoch, WEFT_MS(1)), -ETIMEDOUT);
    cr_assert_geq(weft_barrier_arrive_wait(&barrier, PATIENCE), 0);
    cr_assert_eq(weft_notified_since_wait(&notify, epoch, PATIENCE), 0);
    cr_assert_eq(weft_wait_group_join_wait(&group, PATIENCE), 0);
    stop_runtime(runtime);
}

WEFT_ASYNC(int, set_up, ((int *, runs), (int, result)), ())
{
    WEFT_BEGIN;
    ++*self->runs;
    WEFT_TRY(weft_notified(&notify));
    WEFT_RETURN(self->result);
}

TASK_TEST(once, passes_to_the_next_caller_until_one_succeeds,
          (WEFT_HANDLE(int) cancelled, failing, working, spare; int runs;))
{
    WEFT_BEGIN;
    self->runs = 0;
    START(weft_once_run(&once, set_up(&self->runs, 0)), &self->cancelled);
    START(weft_once_run(&once, set_up(&self->runs, -EIO)), &self->failing);
    START(weft_once_run(&once, set_up(&self->runs, 5)), &self->working);
    START(weft_once_run(&once, set_up(&self->runs, 0)), &self->spare);
    CHECK_AWAIT(weft_timeout(0, weft_once_run(&once, set_up(&self->runs, 0))), -ETIMEDOUT);
    weft_cancel(self->cancelled);
    CHECK_JOIN(&self->cancelled, -ECANCELED);
    weft_notify_one(&notify);
    CHECK_JOIN(&self->failing, -EIO);
    CHECK(!weft_once_is_done(&once));
    weft_notify_one(&notify);
    CHECK_JOIN(&self->working, 0);
    CHECK_JOIN(&self->spare, 0);
    CHECK_AWAIT(weft_once_run(&once, set_up(&self->runs, 0)), 0);
    CHECK(weft_once_is_done(&once));
    CHECK_EQ(self->runs, 3);
    WEFT_RETURN();
}

WEFT_ASYNC(int, set_up_hugely, (), (char room[1 << 22];))
{
    WEFT_BEGIN;
    WEFT_RETURN(0);
}

TASK_TEST(once, is_free_again_after_a_call_is_abandoned, ())
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_once_run(&once, give(-EIO)), -EIO);
    test_memory.refuse = true;
    CHECK_AWAIT(weft_once_run(&once, set_up_hugely()), -ENOMEM);
    test_memory.refuse = false;
    CHECK_AWAIT(weft_once_run(&once, set_up_hugely()), 0);
    WEFT_RETURN();
}
