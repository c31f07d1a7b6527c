/* Forks over a range, and over an array of calls. */
#include "support/tasks.h"

#include <stdint.h>

WEFT_ASYNC(void, tally, ((weft_range, range), (atomic_int *, counts), (size_t, grain)), ())
{
    WEFT_BEGIN;
    CHECK(self->range.first < self->range.end);
    CHECK(self->grain == 0 || self->range.end - self->range.first <= self->grain);
    if (self->range.first % 3 == 0)
        WEFT_AWAIT(weft_yield());
    for (size_t i = self->range.first; i < self->range.end; i++)
        self->counts[i]++;
    WEFT_RETURN();
}

WEFT_ASYNC(void, cover_ranges, (), (atomic_int counts[64]; size_t first, end, grain;))
{
    WEFT_BEGIN;
    for (self->first = 0; self->first < 3; self->first++) {
        for (self->end = self->first; self->end <= 64; self->end += 1 + self->end / 8) {
            for (self->grain = 0; self->grain < 70; self->grain += 1 + self->grain) {
                for (size_t i = 0; i < 64; i++)
                    self->counts[i] = 0;
                CHECK_AWAIT(weft_fork_range(self->first, self->end, self->grain, tally,
                                            self->counts, self->grain),
                            0);
                for (size_t i = 0; i < 64; i++)
                    CHECK_EQ(self->counts[i], i >= self->first && i < self->end);
            }
        }
    }
    CHECK_AWAIT(weft_fork_range(2, 1, 0, tally, self->counts, 0), -EINVAL);
    WEFT_RETURN();
}

Test(fork_range, covers_each_index_once)
{
    RUN(cover_ranges(), .workers = 3);
    RUN(cover_ranges(), .workers = 1, .max_workers = 1);
}

WEFT_ASYNC(void, meet, ((weft_range, range), (atomic_int *, arrived)), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(spin_until(self->arrived, self->arrived, 2));
    WEFT_RETURN();
}

Test(fork_range, pieces_run_in_parallel)
{
    atomic_int arrived = 0;

    RUN(weft_fork_range(0, 2, 1, meet, &arrived), .workers = 2);
    cr_assert_eq(arrived, 2);
}

WEFT_ASYNC(long, fail_at, ((weft_range, range), (size_t, index)), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(self->range.first == self->index ? -EIO : 1);
}

WEFT_ASYNC(void, do_nothing_with, ((weft_range, range)), ())
{
    WEFT_BEGIN;
    WEFT_RETURN();
}

/* Neither range could ever be finished. */
WEFT_ASYNC(void, stop_endless_ranges, (), (int status;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_fork_range(0, SIZE_MAX, 1, fail_at, 100), -EIO);
    CHECK_AWAIT(
        weft_timeout(WEFT_MS(1), weft_fork_range(0, SIZE_MAX, 1, do_nothing_with), &self->status),
        -ETIMEDOUT);
    CHECK_EQ(self->status, -ETIMEDOUT);
    WEFT_RETURN();
}

Test(fork_range, starts_no_more_pieces_after_a_failure_or_a_cancellation)
{
    RUN(stop_endless_ranges(), .workers = 2);
}

struct wide {
    _Alignas(64) int value;
};

WEFT_ASYNC(int, check_wide, ((weft_range, range), (struct wide, wide)), ())
{
    WEFT_BEGIN;
    CHECK_EQ((uintptr_t)&self->wide % 64, 0);
    WEFT_RETURN(self->range.first == 5 && self->range.end == 6 ? -self->wide.value : 0);
}

WEFT_ASYNC(void, fork_wide, (), ())
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_fork_range(0, 9, 1, check_wide, (struct wide){77}), -77);
    WEFT_RETURN();
}

Test(fork_range, copies_overaligned_arguments)
{
    RUN(fork_wide(), .workers = 2);
}

WEFT_ASYNC(long, queens,
           ((unsigned, all), (unsigned, columns), (unsigned, left), (unsigned, right)),
           (WEFT_CALL_TO(queens) calls[8]; long found[8], sum; size_t count;))
{
    WEFT_BEGIN;
    if (self->columns == self->all)
        WEFT_RETURN(1);
    self->count = 0;
    for (unsigned open = self->all & ~(self->columns | self->left | self->right); open;
         open &= open - 1) {
        unsigned bit = open & -open;

        self->calls[self->count++] = queens(self->all, self->columns | bit, (self->left | bit) << 1,
                                            (self->right | bit) >> 1);
    }
    CHECK_AWAIT(weft_fork_all(self->calls, self->count, self->found), 0);
    for (self->sum = 0; self->count > 0;)
        self->sum += self->found[--self->count];
    WEFT_RETURN(self->sum);
}

Test(fork_all, gives_each_result_at_its_index)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 3);
    WEFT_CALL_TO(give_later) calls[5];
    int results[5];
    long solutions = 0;

    cr_assert_eq(weft_block_on(runtime, queens(0xFF, 0, 0, 0), &solutions), 0);
    cr_assert_eq(solutions, 92);
    for (int i = 0; i < 5; i++)
        calls[i] = give_later(-i, WEFT_US(500 - 100 * i));
    cr_assert_eq(weft_block_on(runtime, weft_fork_all(calls, 5, results), NULL), 0);
    for (int i = 0; i < 5; i++)
        cr_assert_eq(results[i], -i);
    stop_runtime(runtime);
}

WEFT_ASYNC(void, cancel_all, (),
           (WEFT_CALL_TO(wait_for_cancel) calls[20]; int results[20]; atomic_int started;))
{
    WEFT_BEGIN;
    self->started = 0;
    for (int i = 0; i < 20; i++)
        self->calls[i] = wait_for_cancel(&self->started);
    WEFT_AWAIT(weft_select(WEFT_BRANCH(NULL, weft_fork_all(self->calls, 20, self->results)),
                           WEFT_BRANCH(NULL, wait_until(&self->started, 20))));
    for (int i = 0; i < 20; i++)
        CHECK_EQ(self->results[i], -ECANCELED);
    CHECK_AWAIT(weft_fork_all((WEFT_CALL_TO(give) *)NULL, 1, NULL), -EINVAL);
    WEFT_RETURN();
}

Test(fork_all, calls_wait_together_and_are_cancelled_together)
{
    RUN(cancel_all(), .workers = 2);
    RUN(cancel_all(), .on_caller_thread = true);
}

WEFT_ASYNC(int, huge_piece, ((weft_range, range)), (char data[1 << 20];))
{
    WEFT_BEGIN;
    WEFT_RETURN(0);
}

WEFT_ASYNC(void, fork_without_memory, (), ())
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_fork_range(0, 4, 1, do_nothing_with), 0);
    test_memory.refuse = true;
    CHECK_AWAIT(weft_fork_range(0, 4, 1, huge_piece), -ENOMEM);
    test_memory.refuse = false;
    WEFT_RETURN();
}

Test(fork_range, reports_a_piece_that_cannot_start)
{
    RUN(fork_without_memory(), .on_caller_thread = true);
}

WEFT_ASYNC(int, fail_once_set, ((weft_range, range), (const bool *, flag)), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(*self->flag ? -EALREADY : 0);
}

WEFT_ASYNC(void, raise_flag, ((bool *, flag)), ())
{
    WEFT_BEGIN;
    *self->flag = true;
    WEFT_RETURN();
}

WEFT_ASYNC(void, fork_beside_a_pinned_task, (), (bool flag; WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    self->flag = false;
    WEFT_SCOPE_OPEN(self->scope, .pinned = true);
    CHECK_EQ(weft_scope_spawn(self->scope, raise_flag(&self->flag)), 0);
    CHECK_AWAIT(weft_fork_range(0, 1 << 26, 1, fail_once_set, &self->flag), -EALREADY);
    WEFT_RETURN();
}

Test(fork_range, lets_other_tasks_run_between_pieces_that_never_wait)
{
    RUN(fork_beside_a_pinned_task(), .on_caller_thread = true);
}

struct pieces_under_way {
    int now, most;
};

WEFT_ASYNC(void, yield_in_piece, ((weft_range, range), (struct pieces_under_way *, pieces)), ())
{
    WEFT_BEGIN;
    if (++self->pieces->now > self->pieces->most)
        self->pieces->most = self->pieces->now;
    WEFT_AWAIT(weft_yield());
    self->pieces->now--;
    WEFT_RETURN();
}

Test(fork_range, keeps_a_bounded_number_of_pieces_under_way)
{
    struct pieces_under_way pieces = {0};

    RUN(weft_fork_range(0, 20000, 1, yield_in_piece, &pieces), .on_caller_thread = true);
    cr_assert_gt(pieces.most, 1);
    cr_assert_leq(pieces.most, 256);
}
