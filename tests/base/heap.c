/* Pooled memory, seen through a runtime. */
#include "base/memory/pool.h"

#include "support/tasks.h"

Test(heap, each_size_gets_a_block_that_holds_it_and_wastes_at_most_a_quarter)
{
    struct weft__pool *pool = weft__pool_create(0, NULL, &(weft_allocator){0});

    for (size_t size = 1; size <= WEFT__SMALL_MAX; size++) {
        void *block = weft__pool_allocate(pool, size, false);
        size_t held = weft__slab_of(block)->block_size;

        CHECK(held >= size && held <= size + size / 4 + 15);
        CHECK((uintptr_t)block % WEFT__BLOCK_ALIGNMENT == 0);
        weft__heap_free(NULL, block);
    }
    weft__pool_close(pool);
}

WEFT_ASYNC(void, populate, ((atomic_int *, started), (int, count)), ())
{
    WEFT_BEGIN;
    for (int i = 0; i < self->count; i++)
        CHECK_EQ(weft_spawn(wait_for_cancel(self->started), NULL), 0);
    WEFT_RETURN();
}

Test(heap, a_million_sleeping_tasks_are_small_and_give_their_memory_back)
{
    enum {
        TASKS = 1000000
    };
    weft_runtime *runtime = START_RUNTIME(.workers = 2, .spare_workers = -1);
    atomic_int started = 0;

    cr_assert_eq(weft_block_on(runtime, populate(&started, TASKS), NULL), 0);
    SPIN_UNTIL(started == TASKS);
    SPIN_UNTIL(test_memory.bytes <= 256LL * TASKS);

    long long peak = test_memory.bytes;
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_CANCEL, PATIENCE), 0);
    SPIN_UNTIL(test_memory.bytes <= peak / 10);
    stop_runtime(runtime);
}

WEFT_ASYNC(void, churn, (), (WEFT_HANDLE(int) tasks[2000]; long long calls; int round, i;))
{
    WEFT_BEGIN;
    for (self->round = 0; self->round < 20; self->round++) {
        if (self->round == 2)
            self->calls = test_memory.calls;
        for (self->i = 0; self->i < 2000; self->i++)
            CHECK_EQ(weft_spawn(weft_timeout(PATIENCE, weft_yield()), &self->tasks[self->i]), 0);
        for (self->i = 0; self->i < 2000; self->i++)
            CHECK_AWAIT(weft_join(&self->tasks[self->i], NULL), 0);
    }
    CHECK_EQ(test_memory.calls, self->calls);
    WEFT_RETURN();
}

Test(heap, the_steady_state_calls_no_allocator)
{
    RUN(churn(), .on_caller_thread = true);
}

WEFT_ASYNC(int, use_large_frame, ((int, value)), (volatile uint8_t room[100 * 1024];))
{
    WEFT_BEGIN;
    self->room[sizeof self->room - 1] = (uint8_t)self->value;
    WEFT_AWAIT(weft_yield());
    WEFT_RETURN(self->room[sizeof self->room - 1]);
}

/* The first rounds fill a memory checker's quarantine. */
enum {
    LARGE_ROUNDS = 100,
    WARM_ROUNDS = 40
};

WEFT_ASYNC(void, churn_large_frames, (),
           (WEFT_HANDLE(int) task; long long calls; int round, value;))
{
    WEFT_BEGIN;
    for (self->round = 0; self->round < LARGE_ROUNDS; self->round++) {
        if (self->round == WARM_ROUNDS)
            self->calls = test_memory.calls;
        CHECK_AWAIT(use_large_frame(self->round), self->round);
        CHECK_EQ(weft_spawn(use_large_frame(self->round), &self->task), 0);
        CHECK_AWAIT(weft_join(&self->task, &self->value), 0);
        CHECK_EQ(self->value, self->round);
        WEFT_AWAIT(weft_sleep(WEFT_US(1)));
    }
    CHECK_EQ(test_memory.calls, self->calls);
    WEFT_RETURN();
}

Test(heap, large_frames_call_no_allocator_in_the_steady_state)
{
    RUN(churn_large_frames(), .on_caller_thread = true);
}

Test(heap, nor_do_large_tasks_that_are_spawned_and_joined_from_outside)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    WEFT_HANDLE(int) task;

    for (int round = 0; round < LARGE_ROUNDS; round++) {
        cr_assert_eq(weft_runtime_spawn(runtime, use_large_frame(round), &task), 0);
        cr_assert_eq(weft_join_wait(&task, NULL, PATIENCE), 0);
    }
    cr_assert_lt(test_memory.calls, WARM_ROUNDS);
    stop_runtime(runtime);
}
