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
