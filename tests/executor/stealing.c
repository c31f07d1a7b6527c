/* What makes an idle worker take work, with rescue off. */
#include "support/harness.h"

enum {
    YIELDERS = 100
};

WEFT_ASYNC(void, yield_until_one_moves, ((int, first_worker), (atomic_bool *, has_moved)), ())
{
    WEFT_BEGIN;
    while (!*self->has_moved) {
        if (weft_worker_number() != self->first_worker)
            *self->has_moved = true;
        WEFT_AWAIT(weft_yield());
    }
    WEFT_RETURN();
}

WEFT_ASYNC(void, start_yielders, ((atomic_bool *, has_moved)), ())
{
    WEFT_BEGIN;
    for (int i = 0; i < YIELDERS; i++)
        CHECK_EQ(weft_spawn(yield_until_one_moves(weft_worker_number(), self->has_moved), NULL), 0);
    WEFT_RETURN();
}

Test(stealing, tasks_that_keep_yielding_are_shared_however_short_their_polls)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2, .rescue = WEFT_SWITCH_OFF);
    atomic_bool has_moved = false;

    cr_assert_eq(weft_block_on(runtime, start_yielders(&has_moved), NULL), 0);
    SPIN_UNTIL(has_moved);
    stop_runtime(runtime);
}
