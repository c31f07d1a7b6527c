/* What a runtime's hooks may do. */
#include "support/harness.h"

static atomic_int destroyed;
static weft_runtime *_Atomic stalled_in;
static atomic_bool is_reported;

static void count_destruction(void *value)
{
    (void)value;
    destroyed++;
}

static void use_a_local(void *context, unsigned worker)
{
    static const weft_worker_key key = {.size = sizeof(int), .destroy = count_destruction};
    static const weft_worker_key newer = {.size = sizeof(int), .reserved[1] = 1};

    (void)context, (void)worker;
    CHECK(weft_worker_local(&key));
    CHECK(!weft_worker_local(&newer));
}

Test(hooks, a_worker_local_that_the_stop_hook_makes_is_destroyed)
{
    stop_runtime(START_RUNTIME(.workers = 1, .on_worker_stop = use_a_local));
    cr_assert_eq(destroyed, 1);
}

static void note_runtime(void *context, const weft_stall *stall)
{
    (void)context, (void)stall;
    stalled_in = weft_runtime_current();
    is_reported = true;
}

WEFT_ASYNC(void, stall_until_reported, (), ())
{
    WEFT_BEGIN;
    SPIN_UNTIL(is_reported);
    CHECK(stalled_in == weft_runtime_current());
    WEFT_RETURN();
}

Test(hooks, the_stall_hook_knows_its_runtime)
{
    RUN(stall_until_reported(), .workers = 1, .rescue = WEFT_SWITCH_ON, .on_stall = note_runtime);
}
