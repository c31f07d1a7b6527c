/* The coroutine macros: awaits, results, recursion and clean-up sections. */
#include "support/harness.h"

#include <string.h>

WEFT_ASYNC(long, fibonacci, ((int, n), (bool, yields)), (long first, second;))
{
    WEFT_BEGIN;
    if (self->n < 2) {
        if (self->yields)
            WEFT_AWAIT(weft_yield());
        WEFT_RETURN(self->n);
    }
    WEFT_AWAIT(self->first, fibonacci(self->n - 1, self->yields));
    WEFT_AWAIT(self->second, fibonacci(self->n - 2, self->yields));
    WEFT_RETURN(self->first + self->second);
}

Test(async, recursion_gives_the_same_with_and_without_suspending)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    long direct = 0, suspended = 0;

    cr_assert_eq(weft_block_on(runtime, fibonacci(22, false), &direct), 0);
    cr_assert_eq(weft_block_on(runtime, fibonacci(22, true), &suspended), 0);
    cr_assert_eq(direct, 17711);
    cr_assert_eq(suspended, 17711);
    stop_runtime(runtime);
}

WEFT_ASYNC(long, descend, ((long, depth)), (long below;))
{
    WEFT_BEGIN;
    if (self->depth == 0)
        WEFT_RETURN(0);
    WEFT_AWAIT(self->below, descend(self->depth - 1));
    WEFT_RETURN(self->below + 1);
}

Test(async, a_million_nested_awaits_do_not_overflow_the_stack)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    long depth = 0;

    cr_assert_eq(weft_block_on(runtime, descend(1000000), &depth), 0);
    cr_assert_eq(depth, 1000000);
    stop_runtime(runtime);
}

WEFT_ASYNC(int, use_a_large_frame, (), (volatile int room[16 << 20];))
{
    WEFT_BEGIN;
    self->room[0] = 1;
    WEFT_RETURN(self->room[0]);
}

WEFT_ASYNC(void, descend_after_a_large_frame, (), ())
{
    WEFT_BEGIN;
    CHECK_AWAIT(use_a_large_frame(), 1);
    CHECK_AWAIT(descend(1000000), 1000000);
    WEFT_RETURN();
}

Test(async, recursion_does_not_overflow_the_stack_after_a_large_frame)
{
    RUN(descend_after_a_large_frame(), .workers = 1);
}

struct wide {
    _Alignas(64) char text[100];
};

WEFT_ASYNC(struct wide, widen, ((char, first), (long double, number), (struct wide, rest)),
           (_Alignas(256) char aligned[100000];))
{
    WEFT_BEGIN;
    CHECK((uintptr_t)self->aligned % 256 == 0);
    memset(self->aligned, 1, sizeof self->aligned);
    WEFT_AWAIT(weft_yield());
    CHECK(self->number == 2.5L);
    self->rest.text[0] = self->first;
    WEFT_RETURN(self->rest);
}

WEFT_ASYNC(void, use_wide_values, (),
           (struct wide awaited, timed, selected, joined; WEFT_HANDLE(struct wide) task;))
{
    const struct wide rest = {"?eft"};

    WEFT_BEGIN;
    WEFT_AWAIT(self->awaited, widen('w', 2.5L, rest));
    WEFT_AWAIT(self->timed, weft_timeout(PATIENCE, widen('l', 2.5L, rest)));
    CHECK_AWAIT(weft_select(WEFT_BRANCH(&self->selected, widen('h', 2.5L, rest))), 1);
    CHECK_EQ(weft_spawn(widen('d', 2.5L, rest), &self->task), 0);
    CHECK_AWAIT(weft_join(&self->task, &self->joined), 0);
    CHECK(strcmp(self->awaited.text, "weft") == 0 && strcmp(self->timed.text, "left") == 0);
    CHECK(strcmp(self->selected.text, "heft") == 0 && strcmp(self->joined.text, "deft") == 0);
    WEFT_RETURN();
}

Test(async, large_and_overaligned_values_pass_through_every_combinator)
{
    RUN(use_wide_values(), .workers = 2);
}

WEFT_ASYNC(int, await_in_a_switch, (), (int turn, sum;))
{
    WEFT_BEGIN;
    self->sum = 0;
    for (self->turn = 0; self->turn < 3; self->turn++) {
        switch (self->turn) {
        case 0:
            WEFT_AWAIT(weft_yield());
            self->sum += 1;
            break;
        case 1:
            /* clang-format off */
            WEFT_AWAIT(weft_yield()); self->sum += 10; WEFT_AWAIT(weft_yield()); self->sum += 100;
            /* clang-format on */
            continue;
        default:
            self->sum += 1000;
        }
    }
    WEFT_RETURN(self->sum);
}

Test(async, awaits_work_inside_a_switch_and_twice_on_a_line)
{
    int sum = 0;

    cr_assert_eq(weft_block_on(NULL, await_in_a_switch(), &sum), 0);
    cr_assert_eq(sum, 1111);
}

static void note(char *log, char event)
{
    log[strlen(log)] = event;
}

WEFT_ASYNC(int, clean_up, ((char *, log), (int, leave_at)), ())
{
    WEFT_BEGIN;
    WEFT_DEFER {
        note(self->log, 'a');
    }
    if (self->leave_at == 1)
        WEFT_RETURN(1);
    if (self->leave_at == 3) {
        WEFT_DEFER {
            note(self->log, 'b');
            break;
        }
    }
    WEFT_DEFER {
        CHECK_AWAIT(weft_sleep(WEFT_US(10)), 0);
        note(self->log, 'c');
        if (self->leave_at == 4)
            WEFT_RETURN(44);
    }
    WEFT_RETURN(self->leave_at);
}

Test(async, armed_cleanups_run_last_first_on_every_way_out)
{
    const char *expected[] = {NULL, "a", "ca", "cba", "ca"};

    for (int leave_at = 1; leave_at <= 4; leave_at++) {
        char log[8] = "";
        int result = 0;

        cr_assert_eq(weft_block_on(NULL, clean_up(log, leave_at), &result), 0);
        cr_assert_str_eq(log, expected[leave_at]);
        cr_assert_eq(result, leave_at == 4 ? 44 : leave_at);
    }
}

WEFT_ASYNC_DECLARE(bool, is_odd, ((unsigned, n)));

WEFT_ASYNC(bool, is_even, ((unsigned, n)), (bool answer;))
{
    WEFT_BEGIN;
    self->answer = true;
    if (self->n > 0)
        WEFT_AWAIT(self->answer, is_odd(self->n - 1));
    WEFT_RETURN(self->answer);
}

WEFT_ASYNC_DEFINE(bool, is_odd, ((unsigned, n)), (bool answer;))
{
    WEFT_BEGIN;
    self->answer = false;
    if (self->n > 0)
        WEFT_AWAIT(self->answer, is_even(self->n - 1));
    WEFT_RETURN(self->answer);
}

Test(async, declared_functions_recurse_mutually)
{
    bool even = false;

    cr_assert_eq(weft_block_on(NULL, is_even(1000), &even), 0);
    cr_assert(even);
}

WEFT_ASYNC(long, test_each, ((const int *, results), (int *, tested), (bool *, cleaned)), ())
{
    WEFT_BEGIN;
    WEFT_DEFER {
        *self->cleaned = true;
    }
    for (;;)
        WEFT_RETURN_IF_ERROR(self->results[(*self->tested)++]);
}

Test(async, a_plain_error_is_evaluated_once_and_returned_through_the_clean_up)
{
    int results[] = {0, 1, -EIO, -EINVAL}, tested = 0;
    bool cleaned = false;
    long result = 0;

    cr_assert_eq(weft_block_on(NULL, test_each(results, &tested, &cleaned), &result), 0);
    cr_assert_eq(result, -EIO);
    cr_assert_eq(tested, 3);
    cr_assert(cleaned);
}
