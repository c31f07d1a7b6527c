/* What a task takes from its options. */
#include "support/harness.h"

#include <string.h>

WEFT_ASYNC(bool, is_named, ((const char *, name)), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(strcmp(weft_task_name(), self->name) == 0);
}

Test(task, a_name_is_copied_and_cut_between_characters)
{
    const char *given[] = {NULL, "reader", "01234567890123456789012345678901234567\xc3\xa9"};
    const char *kept[] = {"is_named", "reader", "01234567890123456789012345678901234567"};
    weft_runtime *runtime = START_RUNTIME(.workers = 1);

    for (int i = 0; i < 3; i++) {
        WEFT_HANDLE(bool) task;
        bool matches = false;

        cr_assert_eq(weft_runtime_spawn(runtime, is_named(kept[i]), &task, .name = given[i]), 0);
        cr_assert_eq(weft_join_wait(&task, &matches, PATIENCE), 0);
        cr_assert(matches, "%s", kept[i]);
    }
    cr_assert_null(weft_task_name());
    stop_runtime(runtime);
}

WEFT_ASYNC(uintptr_t, find_small_frame, (), (char filler[200];))
{
    WEFT_BEGIN;
    WEFT_RETURN((uintptr_t)self);
}

WEFT_ASYNC(uintptr_t, find_large_frame, (), (char filler[2000];))
{
    WEFT_BEGIN;
    WEFT_RETURN((uintptr_t)self);
}

WEFT_ASYNC(bool, has_room_for_callee, ((bool, is_large)), (uintptr_t callee;))
{
    WEFT_BEGIN;
    if (self->is_large)
        WEFT_AWAIT(self->callee, find_large_frame());
    else
        WEFT_AWAIT(self->callee, find_small_frame());
    WEFT_RETURN(self->callee == (uintptr_t)(self + 1));
}

Test(task, starts_with_the_room_that_earlier_ones_needed_up_to_a_limit)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    const struct {
        bool is_large, has_room;
    } runs[] = {{true, false}, {true, false}, {false, false}, {false, true}, {true, false}};

    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
        bool has_room;

        cr_assert_eq(weft_block_on(runtime, has_room_for_callee(runs[i].is_large), &has_room), 0);
        cr_assert_eq(has_room, runs[i].has_room, "run %zu", i);
    }
    stop_runtime(runtime);
}
