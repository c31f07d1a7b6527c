/* Wakers. */
#include "support/harness.h"

struct gate {
    _Atomic(weft_waker *) waker;
    atomic_int opened;
};

WEFT_ASYNC(int, pass_gates, ((struct gate *, gate), (int, count)), (int passed;))
{
    WEFT_BEGIN;
    self->gate->waker = weft_waker_current();
    for (self->passed = 0; self->passed < self->count; self->passed++) {
        while (self->gate->opened == 0)
            WEFT_SUSPEND();
        self->gate->opened = 0;
    }
    WEFT_RETURN(self->passed);
}

Test(waker, no_wake_up_from_a_thread_is_lost_and_late_ones_are_harmless)
{
    enum {
        GATES = 3000
    };
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    struct gate gate = {NULL, 0};
    WEFT_HANDLE(int) task;
    int passed = 0;

    cr_assert_null(weft_waker_current());
    cr_assert_eq(weft_runtime_spawn(runtime, pass_gates(&gate, GATES), &task), 0);
    SPIN_UNTIL(gate.waker);
    for (int i = 0; i < GATES && gate.opened == 0; i++) {
        gate.opened = 1;
        weft_waker_wake(gate.waker);
        SPIN_UNTIL(gate.opened == 0);
    }
    weft_runtime_destroy(runtime);

    weft_waker_wake(gate.waker);
    cr_assert_eq(weft_join_wait(&task, &passed, 0), 0);
    cr_assert_eq(passed, GATES);
    cr_assert_gt(test_memory.bytes, 0);
    weft_waker_release(gate.waker);
    cr_assert_eq(test_memory.bytes, 0);
}
