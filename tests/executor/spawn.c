/* The spawns, placement and per-worker values. */
#include "support/tasks.h"

#include <pthread.h>
#include <stdlib.h>

/* Sanitizers make each task many times dearer. */
enum {
    FLOOD = UNDER_SANITIZER ? 100000 : 10000000
};

WEFT_ASYNC(void, mark, ((char *, seen)), ())
{
    WEFT_BEGIN;
    ++*self->seen;
    WEFT_RETURN();
}

WEFT_ASYNC(void, flood_from_a_task, ((char *, seen), (int, count)), ())
{
    WEFT_BEGIN;
    for (int i = 0; i < self->count; i++)
        CHECK_EQ(weft_spawn(mark(&self->seen[i]), NULL), 0);
    WEFT_RETURN();
}

struct flood {
    weft_runtime *runtime;
    char *seen;
};

static void *flood_from_outside(void *argument)
{
    const struct flood *flood = argument;

    for (int i = 0; i < FLOOD / 10; i++)
        CHECK_EQ(weft_runtime_spawn(flood->runtime, mark(&flood->seen[i]), NULL), 0);
    return NULL;
}

Test(spawn, a_flood_from_a_task_and_from_threads_runs_each_task_once)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    char *seen = calloc(FLOOD, 1);
    struct flood floods[2] = {{runtime, seen}, {runtime, seen + FLOOD / 10}};
    pthread_t threads[2];
    int wrong = 0;

    for (int i = 0; i < 2; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, flood_from_outside, &floods[i]), 0);
    cr_assert_eq(weft_block_on(runtime, flood_from_a_task(seen + FLOOD / 5, FLOOD / 5 * 4), NULL),
                 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    stop_runtime(runtime);
    for (int i = 0; i < FLOOD; i++)
        wrong += seen[i] != 1;
    cr_assert_eq(wrong, 0);
    free(seen);
}

WEFT_ASYNC(void, nest_eagerly, ((int, depth), (atomic_int *, entered)), ())
{
    WEFT_BEGIN;
    ++*self->entered;
    if (self->depth > 0)
        CHECK_EQ(weft_spawn_eager(nest_eagerly(self->depth - 1, self->entered), NULL), 0);
    WEFT_RETURN();
}

WEFT_ASYNC(void, spawn_eagerly, (), (atomic_int count; WEFT_HANDLE(int) task;))
{
    WEFT_BEGIN;
    self->count = 0;
    CHECK_EQ(weft_spawn_eager(wait_for_cancel(&self->count), &self->task), 0);
    CHECK_EQ(self->count, 1);
    weft_cancel(self->task);
    CHECK_AWAIT(weft_join(&self->task, NULL), 0);
    WEFT_RETURN();
}

Test(spawn, an_eager_task_runs_at_once_and_cannot_overflow_the_stack)
{
    atomic_int entered = 0;

    RUN(spawn_eagerly(), .workers = 2);
    RUN(nest_eagerly(100000, &entered), .workers = 2);
    cr_assert_eq(entered, 100001);
}

WEFT_ASYNC(void, stay_put, ((int *, unlocked), (bool, is_parent)), (pthread_t thread; int turn;))
{
    WEFT_BEGIN;
    self->thread = pthread_self();
    CHECK_EQ(weft_worker_number(), 1);
    if (self->is_parent)
        CHECK_EQ(weft_spawn_local(stay_put(self->unlocked, false), NULL), 0);
    for (self->turn = 0; self->turn < 50; self->turn++) {
        WEFT_AWAIT(weft_sleep(WEFT_US(self->turn % 3)));
        CHECK(weft_worker_number() == 1 && pthread_equal(self->thread, pthread_self()));
        ++*self->unlocked;
    }
    WEFT_RETURN();
}

Test(spawn, pinned_tasks_keep_their_thread_and_share_without_locks)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 3);
    int unlocked = 0;

    for (int i = 0; i < 100; i++)
        cr_assert_eq(weft_spawn_to(runtime, 1, stay_put(&unlocked, true), NULL), 0);
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, PATIENCE), 0);
    cr_assert_eq(unlocked, 200 * 50);
    stop_runtime(runtime);
}

WEFT_ASYNC(void, reside, ((atomic_int *, residents)), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(wait_for_cancel(&self->residents[weft_worker_number()]));
    WEFT_RETURN();
}

Test(spawn, a_burst_of_placements_spreads_evenly_under_each_policy)
{
    for (weft_policy policy = WEFT_POLICY_HYBRID; policy <= WEFT_POLICY_THREAD_PER_CORE; policy++) {
        weft_runtime *runtime =
            START_RUNTIME(.workers = 4, .policy = policy, .rescue = WEFT_SWITCH_OFF);
        atomic_int residents[4] = {0};

        for (int i = 0; i < 1000; i++)
            cr_assert_eq(weft_spawn_pinned(runtime, reside(residents), NULL), 0);
        stop_runtime(runtime);
        for (int i = 0; i < 4; i++)
            cr_assert(residents[i] > 235 && residents[i] < 265, "%d: %d", policy, residents[i]);
    }
}

Test(spawn, each_misuse_has_its_own_error)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2, .max_workers = 4);
    const int bad_workers[] = {-1, 2, 4, 2048, INT32_MAX};
    WEFT_HANDLE(int) task;

    for (size_t i = 0; i < sizeof bad_workers / sizeof *bad_workers; i++)
        cr_assert_eq(weft_spawn_to(runtime, bad_workers[i], give(1), &task), -EINVAL);
    cr_assert_eq(weft_spawn(give(1), &task), -EPERM);
    cr_assert_eq(weft_runtime_spawn(NULL, give(1), &task), -EINVAL);
    test_memory.refuse = true;
    cr_assert_eq(weft_runtime_spawn(runtime, give(1), &task), -ENOMEM);
    test_memory.refuse = false;
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, PATIENCE), 0);
    cr_assert_eq(weft_runtime_spawn(runtime, give(1), &task), -ESHUTDOWN);
    cr_assert_null(task);
    stop_runtime(runtime);
}

static const weft_worker_key visits_key = {.size = sizeof(int), .destroy = drop_int};

WEFT_ASYNC(int, visit, ((int, failing_worker)), ())
{
    WEFT_BEGIN;
    *(int *)weft_worker_local(&visits_key) += 1 << (4 * weft_worker_number());
    WEFT_RETURN(weft_worker_number() == self->failing_worker ? -EIO : 0);
}

WEFT_ASYNC(void, visit_twice, (), ())
{
    WEFT_BEGIN;
    CHECK_EQ(weft_worker_count(weft_runtime_current()), 3);
    CHECK_AWAIT(weft_on_every_worker(visit(-1)), 0);
    CHECK_AWAIT(weft_on_every_worker(visit(2)), -EIO);
    WEFT_RETURN();
}

Test(worker, a_call_runs_once_on_each_and_each_keeps_its_own_value)
{
    cr_assert_null(weft_worker_local(&visits_key));
    RUN(visit_twice(), .workers = 3);
    cr_assert_eq(dropped_sum, 0x222);
}
