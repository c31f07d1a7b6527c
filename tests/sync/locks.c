/* The mutex, the read-write lock and the semaphore. */
#include "sync/support.h"

static weft_mutex mutex;
static weft_rwlock rwlock;
static weft_semaphore semaphore;

TASK_TEST(mutex, a_waiter_gets_it_from_a_task_that_keeps_relocking,
          (WEFT_HANDLE(int) waiter; int turns;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_mutex_lock(&mutex), 0);
    START(weft_mutex_lock(&mutex), &self->waiter);
    /* The waiter only ever runs while the mutex is held. */
    for (self->turns = 0; weft_mutex_unlock(&mutex), weft_mutex_try_lock(&mutex) == 0;) {
        CHECK(++self->turns <= 2);
        CHECK_AWAIT(weft_yield(), 0);
    }
    CHECK_JOIN(&self->waiter, 0);
    weft_mutex_unlock(&mutex);
    WEFT_RETURN();
}

TASK_TEST(mutex, a_cancelled_waiter_passes_its_wake_up_on, (WEFT_HANDLE(int) first, second;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_mutex_lock(&mutex), 0);
    START(weft_mutex_lock(&mutex), &self->first);
    START(weft_mutex_lock(&mutex), &self->second);
    CHECK_AWAIT(weft_timeout(0, weft_mutex_lock(&mutex)), -ETIMEDOUT);
    weft_mutex_unlock(&mutex);
    weft_cancel(self->first);
    CHECK_JOIN(&self->first, -ECANCELED);
    CHECK_JOIN(&self->second, 0);
    CHECK_EQ(weft_mutex_try_lock(&mutex), -EAGAIN);
    CHECK_EQ(weft_mutex_lock_wait(&mutex, 0), -EDEADLK);
    weft_mutex_unlock(&mutex);
    WEFT_RETURN();
}

TASK_TEST(rwlock, a_waiting_writer_holds_back_later_readers, (WEFT_HANDLE(int) writer, reader;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_rwlock_read(&rwlock), 0);
    CHECK_EQ(weft_rwlock_try_read(&rwlock), 0);
    START(weft_rwlock_write(&rwlock), &self->writer);
    START(weft_rwlock_read(&rwlock), &self->reader);
    weft_rwlock_read_unlock(&rwlock);
    CHECK_AWAIT(weft_yield(), 0);
    CHECK(!weft_is_finished(self->writer));
    weft_rwlock_read_unlock(&rwlock);
    CHECK_JOIN(&self->writer, 0);
    CHECK(!weft_is_finished(self->reader));
    weft_rwlock_write_unlock(&rwlock);
    CHECK_JOIN(&self->reader, 0);
    CHECK_EQ(weft_rwlock_try_write(&rwlock), -EAGAIN);
    WEFT_RETURN();
}

TASK_TEST(semaphore, a_cancelled_large_request_lets_small_ones_through,
          (WEFT_HANDLE(int) large, small;))
{
    WEFT_BEGIN;
    weft_semaphore_release(&semaphore, 2);
    START(weft_semaphore_acquire(&semaphore, 3), &self->large);
    START(weft_semaphore_acquire(&semaphore, 1), &self->small);
    CHECK_EQ(weft_semaphore_try_acquire(&semaphore, 1), -EAGAIN);
    weft_cancel(self->large);
    CHECK_JOIN(&self->large, -ECANCELED);
    CHECK_JOIN(&self->small, 0);
    CHECK_EQ(weft_semaphore_available(&semaphore), 1);
    WEFT_RETURN();
}

TASK_TEST(semaphore, closing_fails_present_and_future_requests, (WEFT_HANDLE(int) waiter;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_semaphore_acquire(&semaphore, UINT64_MAX), -EINVAL);
    START(weft_semaphore_acquire(&semaphore, 1), &self->waiter);
    weft_semaphore_close(&semaphore);
    weft_semaphore_release(&semaphore, 1);
    CHECK_JOIN(&self->waiter, -EPIPE);
    CHECK_AWAIT(weft_semaphore_acquire(&semaphore, 1), -EPIPE);
    WEFT_RETURN();
}

Test(locks, a_thread_that_times_out_holds_nothing)
{
    cr_assert_eq(weft_mutex_lock_wait(&mutex, 0), 0);
    cr_assert_eq(weft_mutex_lock_wait(&mutex, WEFT_MS(1)), -ETIMEDOUT);
    weft_mutex_unlock(&mutex);
    cr_assert_eq(weft_mutex_try_lock(&mutex), 0);

    cr_assert_eq(weft_rwlock_read_wait(&rwlock, 0), 0);
    cr_assert_eq(weft_rwlock_write_wait(&rwlock, WEFT_MS(1)), -ETIMEDOUT);
    cr_assert_eq(weft_rwlock_try_read(&rwlock), 0);

    cr_assert_eq(weft_semaphore_acquire_wait(&semaphore, 1, WEFT_MS(1)), -ETIMEDOUT);
    weft_semaphore_release(&semaphore, 1);
    cr_assert_eq(weft_semaphore_available(&semaphore), 1);
}

static void unlock_a_free_mutex(void)
{
    weft_mutex_unlock(&mutex);
}

static void unlock_a_writer_as_a_reader(void)
{
    CHECK_EQ(weft_rwlock_try_write(&rwlock), 0);
    weft_rwlock_read_unlock(&rwlock);
}

static void unlock_a_reader_as_a_writer(void)
{
    CHECK_EQ(weft_rwlock_try_read(&rwlock), 0);
    weft_rwlock_write_unlock(&rwlock);
}

static void release_too_many(void)
{
    weft_semaphore_release(&semaphore, WEFT_SEMAPHORE_MAX);
    weft_semaphore_release(&semaphore, 1);
}

Test(locks, releasing_what_is_not_held_is_reported_by_name)
{
    check_misuse(unlock_a_free_mutex, "weft_mutex_unlock");
    check_misuse(unlock_a_writer_as_a_reader, "weft_rwlock_read_unlock");
    check_misuse(unlock_a_reader_as_a_writer, "weft_rwlock_write_unlock");
    check_misuse(release_too_many, "weft_semaphore_release");
}
