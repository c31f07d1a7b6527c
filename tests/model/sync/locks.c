/* Locks and events, through their public calls: exclusion, wake-ups, cancellation and freeing. */
#include "stand_in/scheduler.h"

#include <criterion/criterion.h>
#include <stdlib.h>

/* On the heap, so that touching it after its last user has freed it fails the model. */
static struct shared {
    weft_mutex mutex;
    weft_rwlock rwlock;
    weft_wait_group group;
    weft_once once;
    int data;
} * shared;

static void start(void)
{
    model_scheduler_reset();
    shared = calloc(1, sizeof *shared);
}

static void finish(void)
{
    model_join_all();
    free(shared);
}

static void change_data(void)
{
    weft__note_write(&shared->data);
    shared->data++;
}

static void use_mutex(void *unused)
{
    (void)unused;
    MODEL_ASSERT(weft_mutex_lock_wait(&shared->mutex, WEFT_FOREVER) == 0);
    change_data();
    weft_mutex_unlock(&shared->mutex);
}

static void mutex_serves_a_waiter_beside_a_barger(void)
{
    start();
    model_spawn(use_mutex, NULL);
    for (int turn = 0; turn < 3; turn++)
        use_mutex(NULL);
    model_join_all();
    MODEL_ASSERT(shared->data == 4);
    finish();
}

WEFT_ASYNC(int, use_mutex_in_task, (), ())
{
    WEFT_BEGIN;
    WEFT_TRY(weft_mutex_lock(&shared->mutex));
    change_data();
    weft_mutex_unlock(&shared->mutex);
    WEFT_RETURN(0);
}

static void cancelled_waiter_does_not_strand_the_next(void)
{
    WEFT_HANDLE(int) task;

    start();
    MODEL_ASSERT(weft_mutex_try_lock(&shared->mutex) == 0);
    MODEL_START(use_mutex_in_task(), &task);
    model_spawn(use_mutex, NULL);
    change_data();
    weft_mutex_unlock(&shared->mutex);
    weft_cancel(task);
    weft_detach(&task);
    finish();
}

static void take_mutex_and_free(void *unused)
{
    (void)unused;
    if (weft_mutex_lock_wait(&shared->mutex, 1) < 0) {
        while (weft_mutex_try_lock(&shared->mutex) < 0)
            weft__spin_hint();
    }
    weft_mutex_unlock(&shared->mutex);
    free(shared);
}

static void next_holder_may_free_the_mutex(void)
{
    start();
    MODEL_ASSERT(weft_mutex_try_lock(&shared->mutex) == 0);
    model_spawn(take_mutex_and_free, NULL);
    weft_mutex_unlock(&shared->mutex);
    model_join_all();
}

static void read_data(void *unused)
{
    (void)unused;
    MODEL_ASSERT(weft_rwlock_read_wait(&shared->rwlock, WEFT_FOREVER) == 0);
    weft__note_read(&shared->data);
    weft_rwlock_read_unlock(&shared->rwlock);
}

static void write_data(void *timeout)
{
    if (weft_rwlock_write_wait(&shared->rwlock, timeout ? 1 : WEFT_FOREVER) == 0) {
        change_data();
        weft_rwlock_write_unlock(&shared->rwlock);
    }
}

static void writer_excludes_readers(void)
{
    start();
    model_spawn(read_data, NULL);
    model_spawn(read_data, NULL);
    write_data(NULL);
    finish();
}

static void writer_that_gives_up_lets_readers_in(void)
{
    start();
    MODEL_ASSERT(weft_rwlock_try_read(&shared->rwlock) == 0);
    model_spawn(write_data, shared);
    model_join(model_spawn(read_data, NULL));
    weft_rwlock_read_unlock(&shared->rwlock);
    finish();
}

static void take_rwlock_and_free(void *unused)
{
    (void)unused;
    if (weft_rwlock_write_wait(&shared->rwlock, 1) < 0) {
        while (weft_rwlock_try_write(&shared->rwlock) < 0)
            weft__spin_hint();
    }
    weft_rwlock_write_unlock(&shared->rwlock);
    free(shared);
}

static void next_holder_may_free_the_rwlock(void)
{
    start();
    MODEL_ASSERT(weft_rwlock_try_read(&shared->rwlock) == 0);
    model_spawn(take_rwlock_and_free, NULL);
    weft_rwlock_read_unlock(&shared->rwlock);
    model_join_all();
}

static void finish_work(void *unused)
{
    (void)unused;
    change_data();
    weft_wait_group_done(&shared->group);
}

static void joiner_may_free_the_wait_group(void)
{
    start();
    weft_wait_group_add(&shared->group, 1);
    model_spawn(finish_work, NULL);
    MODEL_ASSERT(weft_wait_group_join_wait(&shared->group, WEFT_FOREVER) == 0);
    free(shared);
    model_join_all();
}

WEFT_ASYNC(int, set_up, (), ())
{
    WEFT_BEGIN;
    change_data();
    WEFT_RETURN(0);
}

WEFT_ASYNC(void, need_set_up, (), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(weft_once_run(&shared->once, set_up()));
    weft__note_read(&shared->data);
    MODEL_ASSERT(shared->data == 1);
    WEFT_RETURN();
}

static void once_runs_once_and_publishes(void)
{
    start();
    MODEL_START(need_set_up(), NULL);
    MODEL_START(need_set_up(), NULL);
    finish();
}

static const struct model models[] = {
    MODEL(joiner_may_free_the_wait_group, .preemptions = 3),
    MODEL(next_holder_may_free_the_mutex, .preemptions = 3, .weak_steps = 1),
    MODEL(next_holder_may_free_the_rwlock, .preemptions = 3, .weak_steps = 1),
    MODEL(once_runs_once_and_publishes, .weak_steps = 1),
    MODEL(mutex_serves_a_waiter_beside_a_barger, .preemptions = 4, .weak_steps = 1),
    MODEL(writer_excludes_readers, .weak_steps = 1),
    MODEL(writer_that_gives_up_lets_readers_in, .weak_steps = 1),
    MODEL(cancelled_waiter_does_not_strand_the_next, .weak_steps = MODEL_NONE),
    {0},
};

Test(locks, holders_exclude_each_other_and_no_waiter_is_stranded)
{
    cr_assert(model_verify(
        &(struct model_mutation){"sync/mutex.c sync/permits.c sync/once.c", models, NULL}));
}
