/* Deep recursion and long queues: they need no room on the thread's stack, and no step's work grows
 * with them. Work is counted in polls and in regions passed, never in time. */
#include "support/tasks.h"
#include "task/region_chain.h"

#include <string.h>

enum {
    DEEP = UNDER_SANITIZER ? 5000 : 50000
};

#define DESCENT(name, bytes)                       \
    WEFT_ASYNC(int, name, ((int, depth)), ())      \
    {                                              \
        WEFT_BEGIN;                                \
        {                                          \
            volatile char scratch[bytes];          \
            scratch[0] = (char)(self->depth == 0); \
            if (scratch[0])                        \
                WEFT_RETURN(0);                    \
        }                                          \
        WEFT_TRY(name(self->depth - 1));           \
        WEFT_RETURN(0);                            \
    }

DESCENT(descend_by_8k, 8 << 10)
DESCENT(descend_by_32k, 32 << 10)
DESCENT(descend_by_128k, 128 << 10)

/* It makes the largest segments first. */
WEFT_ASYNC(int, descend_lightly_first, ((int, depth)), ())
{
    WEFT_BEGIN;
    if (self->depth > 0)
        WEFT_TRY(descend_lightly_first(self->depth - 1));
    else
        WEFT_TRY(descend_by_8k(2000));
    WEFT_RETURN(0);
}

Test(depth, large_c_frames_do_not_overflow_the_stack)
{
    RUN(descend_by_32k(2000), .workers = 1);
    RUN(descend_by_128k(2000), .workers = 1);
    RUN(descend_lightly_first(700), .workers = 1);
}

WEFT_ASYNC(int, select_down, ((int, depth)), (int below;))
{
    WEFT_BEGIN;
    if (self->depth == 0) {
        CHECK_AWAIT(weft_sleep(WEFT_US(10)), 0);
        WEFT_RETURN(0);
    }
    if (self->depth % 2)
        CHECK_AWAIT(weft_join_all(WEFT_BRANCH(&self->below, select_down(self->depth - 1))), 0);
    else
        CHECK_AWAIT(weft_select(WEFT_BRANCH(&self->below, select_down(self->depth - 1))), 1);
    CHECK_EQ(self->below, self->depth - 1);
    WEFT_RETURN(self->depth);
}

Test(depth, selects_nest_without_the_stack)
{
    RUN(select_down(DEEP), .workers = 1);
}

static WEFT_TASK_LOCAL_KEY(int) key;
static atomic_int at_bottom;

static int regions_passed_by_a_look(void)
{
    int passed = 0;

    for (const struct weft__region *region = weft__here->strand->region;
         !region->is_linked && region->role != WEFT__ROLE_BOUNDARY; region = region->outer)
        passed++;
    return passed;
}

WEFT_ASYNC(int, time_out_down, ((int, depth), (weft_time, deadline)), (int status;))
{
    WEFT_BEGIN;
    CHECK(regions_passed_by_a_look() <= WEFT__DEEPEST_UNLINKED);
    CHECK_EQ(weft_current_deadline(), self->deadline);
    CHECK(weft_task_local(key));
    if (self->depth == 0) {
        WEFT_TRY(wait_for_cancel(&at_bottom));
        WEFT_RETURN(0);
    }
    CHECK_AWAIT(
        weft_timeout(4 * PATIENCE, time_out_down(self->depth - 1, self->deadline), &self->status),
        -ECANCELED);
    CHECK_EQ(self->status, -ECANCELED);
    WEFT_RETURN(-ECANCELED);
}

WEFT_ASYNC(int, spawn_down, ((int, depth)), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    CHECK(weft_task_local(key));
    if (self->depth == 0)
        WEFT_TRY(wait_for_cancel(&at_bottom));
    WEFT_SCOPE_OPEN(self->scope);
    CHECK_EQ(weft_scope_spawn(self->scope, spawn_down(self->depth - 1)), 0);
    WEFT_TRY(weft_scope_join(self->scope));
    WEFT_RETURN(0);
}

#define CANCEL_AT_THE_BOTTOM(runtime, call)                                                        \
    do {                                                                                           \
        WEFT_HANDLE(int) task;                                                                     \
        int result = 0;                                                                            \
                                                                                                   \
        at_bottom = 0;                                                                             \
        cr_assert_eq(weft_runtime_spawn(runtime, weft_with_task_local(key, &result, call), &task), \
                     0);                                                                           \
        SPIN_UNTIL(at_bottom);                                                                     \
        weft_cancel(task);                                                                         \
        cr_assert_eq(weft_join_wait(&task, &result, PATIENCE), 0);                                 \
        cr_assert_eq(result, -ECANCELED);                                                          \
    } while (0)

Test(depth, cancellation_values_and_deadlines_pass_through_long_chains)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    weft_time deadline = weft_after(2 * PATIENCE);

    CANCEL_AT_THE_BOTTOM(runtime, weft_deadline(deadline, time_out_down(DEEP, deadline)));
    CANCEL_AT_THE_BOTTOM(runtime, spawn_down(DEEP));
    stop_runtime(runtime);
}

enum {
    WAITERS = 1000
};

WEFT_ASYNC(void, produce, ((WEFT_SCOPE(int), limited)), ())
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_scope_room(self->limited), 0);
    CHECK_EQ(weft_scope_spawn(self->limited, weft_yield()), 0);
    CHECK_AWAIT(weft_scope_next(self->limited, NULL), 0);
    WEFT_RETURN();
}

WEFT_ASYNC(void, queue_for_room, (), (WEFT_SCOPE(int) limited; WEFT_SCOPE(void) producers;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->limited, .limit = 2);
    WEFT_SCOPE_OPEN(self->producers);
    for (int i = 0; i < WAITERS; i++)
        CHECK_EQ(weft_scope_spawn(self->producers, produce(self->limited)), 0);
    WEFT_RETURN();
}

Test(depth, a_childs_end_wakes_few_of_those_who_wait_for_room_or_a_result)
{
    weft_runtime *runtime = START_RUNTIME(.on_caller_thread = true);
    weft_worker_metrics metrics;

    cr_assert_eq(weft_block_on(runtime, queue_for_room(), NULL), 0);
    cr_assert_eq(weft_metrics_of_worker(runtime, 0, &metrics), 0);
    cr_assert_lt(metrics.polls, 12 * WAITERS);
    stop_runtime(runtime);
}
