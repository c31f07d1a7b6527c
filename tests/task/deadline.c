/* Reading the current deadline. */
#include "support/tasks.h"

static weft_time soon, late;

WEFT_ASYNC(int, expect, ((weft_time, deadline)), ())
{
    WEFT_BEGIN;
    CHECK_EQ(weft_current_deadline(), self->deadline);
    WEFT_AWAIT(weft_yield());
    CHECK_EQ(weft_current_deadline(), self->deadline);
    WEFT_RETURN(0);
}

WEFT_ASYNC(void, expect_in_children, ((weft_time, deadline)),
           (WEFT_SCOPE(void) plain, timed; WEFT_HANDLE(int) other;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->plain);
    WEFT_SCOPE_OPEN(self->timed, .deadline = soon + 1);
    CHECK_EQ(weft_scope_spawn(self->plain, expect(self->deadline)), 0);
    CHECK_EQ(weft_scope_spawn(self->timed, expect(self->deadline == soon ? soon : soon + 1)), 0);
    WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(NULL, expect(self->deadline)),
                              WEFT_BRANCH(NULL, expect(self->deadline))));
    CHECK_AWAIT(weft_on_worker(1, expect(self->deadline)), 0);
    CHECK_AWAIT(weft_join_all(WEFT_BRANCH(NULL, expect(self->deadline))), 0);
    CHECK_EQ(weft_spawn(expect(WEFT_FOREVER), &self->other), 0);
    CHECK_AWAIT(weft_join(&self->other, NULL), 0);
    WEFT_RETURN();
}

WEFT_ASYNC(void, expect_in_cleanup, (), ())
{
    WEFT_BEGIN;
    WEFT_DEFER {
        WEFT_AWAIT(expect_in_children(WEFT_FOREVER));
        WEFT_AWAIT(weft_deadline(late, expect_in_children(late)));
    }
    WEFT_RETURN();
}

WEFT_ASYNC(void, nest_deadlines, (), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(expect_in_children(WEFT_FOREVER));
    WEFT_AWAIT(weft_deadline(soon, weft_deadline(late, expect_in_children(soon))));
    WEFT_AWAIT(weft_deadline(late, weft_deadline(soon, expect_in_children(soon))));
    WEFT_AWAIT(weft_deadline(soon, weft_shield(expect_in_children(WEFT_FOREVER))));
    WEFT_AWAIT(weft_deadline(soon, weft_shield(weft_deadline(late, expect_in_children(late)))));
    WEFT_AWAIT(weft_deadline(soon, expect_in_cleanup()));
    WEFT_RETURN();
}

Test(deadline, is_the_earliest_that_would_cancel_the_code)
{
    soon = weft_after(2 * PATIENCE);
    late = soon + PATIENCE;
    cr_assert_eq(weft_current_deadline(), WEFT_FOREVER);
    RUN(nest_deadlines(), .workers = 2);
}
