/* Every frame starts on a word of 8 bytes, wherever it is placed and however small its neighbours
 * are. A 32-bit machine does not see to that by itself, and 64-bit atomics depend on it. */
#include "base/atomics.h"
#include "support/tasks.h"

#define IS_ALIGNED(object) ((uintptr_t)(&(object)) % 8 == 0)

WEFT_ASYNC(int, probe, ((uint8_t, tag)), (char small; atomic_llong wide; char last;))
{
    WEFT_BEGIN;
    CHECK(IS_ALIGNED(*self) && IS_ALIGNED(self->wide));
    WEFT_AWAIT(weft_yield());
    WEFT_RETURN(self->tag);
}

/* Its frame holds only ints, and so leaves its callee's on no natural boundary. */
WEFT_ASYNC_DECLARE(int, descend, ((int, depth)));
WEFT_ASYNC_DEFINE(int, descend, ((int, depth)), (int unused;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(probe(1), 1);
    if (self->depth > 0)
        CHECK_AWAIT(descend(self->depth - 1), 0);
    WEFT_RETURN(0);
}

Test(alignment, holds_for_callees_across_segments)
{
    RUN(descend(200), .workers = 1);
}

WEFT_BLOCKING(int, echo_job, ((uint8_t, tag)))
{
    return tag;
}

WEFT_ASYNC(void, probe_in_wrappers, (), (int first, second; weft_once once;))
{
    WEFT_BEGIN;
    self->once = (weft_once){0};
    CHECK_AWAIT(weft_timeout(PATIENCE, weft_shield(probe(2))), 2);
    CHECK_AWAIT(weft_once_run(&self->once, probe(0)), 0);
    CHECK_AWAIT(weft_on_every_worker(probe(0)), 0);
    CHECK_AWAIT(weft_offload(echo_job(3), &self->first), 0);
    CHECK_EQ(self->first, 3);
    CHECK_AWAIT(
        weft_join_all(WEFT_BRANCH(&self->first, probe(4)), WEFT_BRANCH(&self->second, probe(5))),
        0);
    CHECK(self->first == 4 && self->second == 5);
    WEFT_AWAIT(
        weft_fork_join(WEFT_BRANCH(&self->first, probe(6)), WEFT_BRANCH(&self->second, probe(7))));
    CHECK(self->first == 6 && self->second == 7);
    WEFT_RETURN();
}

Test(alignment, holds_inside_every_wrapper)
{
    RUN(probe_in_wrappers(), .workers = 2);
}

WEFT_ASYNC(void, probe_in_tasks, (), (WEFT_SCOPE(int) scope; WEFT_HANDLE(int) named; int result;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope);
    CHECK_EQ(weft_scope_spawn(self->scope, probe(0)), 0);
    CHECK_EQ(weft_scope_spawn(self->scope, probe(0), .name = "child"), 0);
    CHECK_AWAIT(weft_scope_join(self->scope), 0);
    CHECK_EQ(weft_spawn(probe(8), &self->named, .name = "named"), 0);
    CHECK_AWAIT(weft_join(&self->named, &self->result), 0);
    CHECK_EQ(self->result, 8);
    WEFT_RETURN();
}

Test(alignment, holds_behind_every_kind_of_task_record)
{
    RUN(probe_in_tasks(), .workers = 1);
}

#define OFFSET_AFTER_A_BYTE(declaration) \
    offsetof(                            \
        struct {                         \
            char first;                  \
            declaration member;          \
        },                               \
        member)

Test(alignment, holds_for_atomic_fields_and_opaque_objects)
{
    cr_assert_eq(OFFSET_AFTER_A_BYTE(WEFT__ATOMIC(uint64_t)), 8);
    cr_assert_eq(OFFSET_AFTER_A_BYTE(weft_mutex), 8);
    cr_assert_eq(OFFSET_AFTER_A_BYTE(weft_semaphore), 8);
    cr_assert_eq(OFFSET_AFTER_A_BYTE(weft_notify), 8);
    cr_assert_eq(OFFSET_AFTER_A_BYTE(weft_stream), 8);
}
