/* The checker against the classic litmus tests. Each states its exact set of outcomes, so it fails
 * both for an allowed one that is missed and for a forbidden one that is found. */
#include "base/atomics.h"
#include "checker/model.h"

#include <criterion/criterion.h>

static int x, y, r[4];
static void (*const *program)(void *);
static void (*read_final_values)(void);
static uint64_t found; /* A bit for each outcome, with r[] as its digits in base 4. */

#define THREAD(name, ...)          \
    static void name(void *unused) \
    {                              \
        (void)unused;              \
        __VA_ARGS__;               \
    }
#define PAIR(a, b) (UINT64_C(1) << ((a) + 4 * (b)))
#define ALL_PAIRS (PAIR(0, 0) | PAIR(0, 1) | PAIR(1, 0) | PAIR(1, 1))
#define OUTCOMES(...) outcomes((void (*const[])(void *)){__VA_ARGS__, NULL})

static void run_program(void)
{
    x = y = r[0] = r[1] = r[2] = r[3] = 0;
    for (int i = 0; program[i]; i++)
        model_spawn(program[i], NULL);
    model_join_all();
    if (read_final_values)
        read_final_values();
    found |= PAIR(r[0] + 2 * r[2], r[1] + 2 * r[3]);
}

static uint64_t outcomes(void (*const *threads)(void *))
{
    program = threads;
    found = 0;
    cr_assert(model_check(&(struct model){.run = run_program, .preemptions = 3, .weak_steps = 4}));
    return found;
}

/* clang-format off */
THREAD(send_relaxed, weft__store(&x, 1, RELAXED); weft__store(&y, 1, RELAXED))
THREAD(send_release, weft__store(&x, 1, RELAXED); weft__store(&y, 1, RELEASE))
THREAD(send_fenced, weft__store(&x, 1, RELAXED); weft__fence(RELEASE); weft__store(&y, 1, RELAXED))
THREAD(send_fence_early, weft__fence(RELEASE); send_relaxed(NULL))
THREAD(take_relaxed, r[0] = weft__load(&y, RELAXED); r[1] = weft__load(&x, RELAXED))
THREAD(take_acquire, r[0] = weft__load(&y, ACQUIRE); r[1] = weft__load(&x, RELAXED))
THREAD(take_fenced, r[0] = weft__load(&y, RELAXED); weft__fence(ACQUIRE);
       r[1] = weft__load(&x, RELAXED))
THREAD(take_by_failed_cas, r[0] = 3; weft__cas(&y, &r[0], 3, ACQUIRE, ACQUIRE);
       r[1] = weft__load(&x, RELAXED))
THREAD(take_by_failed_relaxed_cas, r[0] = 3; weft__cas(&y, &r[0], 3, ACQUIRE, RELAXED);
       r[1] = weft__load(&x, RELAXED))
THREAD(relay_by_update, int one = 1; weft__cas(&y, &one, 2, RELAXED, RELAXED))
THREAD(relay_by_store, if (weft__load(&y, RELAXED)) weft__store(&y, 2, RELAXED))

THREAD(left_release, weft__store(&x, 1, RELEASE); r[0] = weft__load(&y, ACQUIRE))
THREAD(right_release, weft__store(&y, 1, RELEASE); r[1] = weft__load(&x, ACQUIRE))
THREAD(left_sc, weft__store(&x, 1, SEQ_CST); r[0] = weft__load(&y, SEQ_CST))
THREAD(right_sc, weft__store(&y, 1, SEQ_CST); r[1] = weft__load(&x, SEQ_CST))
THREAD(left_fenced, weft__store(&x, 1, RELAXED); weft__fence(SEQ_CST);
       r[0] = weft__load(&y, RELAXED))
THREAD(right_fenced, weft__store(&y, 1, RELAXED); weft__fence(SEQ_CST);
       r[1] = weft__load(&x, RELAXED))
THREAD(right_half_fenced, weft__store(&y, 1, RELAXED); weft__fence(ACQ_REL);
       r[1] = weft__load(&x, RELAXED))
THREAD(right_sc_update, weft__exchange(&y, 1, SEQ_CST); r[1] = weft__load(&x, ACQUIRE))

THREAD(set_x, weft__store(&x, 1, SEQ_CST))
THREAD(set_y, weft__store(&y, 1, SEQ_CST))
THREAD(set_x_relaxed, weft__store(&x, 1, RELAXED))
THREAD(set_y_relaxed, weft__store(&y, 1, RELAXED))
THREAD(xy_acquire, r[0] = weft__load(&x, ACQUIRE); r[2] = weft__load(&y, ACQUIRE))
THREAD(yx_acquire, r[1] = weft__load(&y, ACQUIRE); r[3] = weft__load(&x, ACQUIRE))
THREAD(xy_sc, r[0] = weft__load(&x, SEQ_CST); r[2] = weft__load(&y, SEQ_CST))
THREAD(yx_sc, r[1] = weft__load(&y, SEQ_CST); r[3] = weft__load(&x, SEQ_CST))
THREAD(xy_fenced, r[0] = weft__load(&x, RELAXED); weft__fence(SEQ_CST);
       r[2] = weft__load(&y, RELAXED))
THREAD(yx_fenced, r[1] = weft__load(&y, RELAXED); weft__fence(SEQ_CST);
       r[3] = weft__load(&x, RELAXED))

THREAD(count_to_two, weft__store(&x, 1, RELAXED); weft__store(&x, 2, RELAXED))
THREAD(read_twice, r[0] = weft__load(&x, RELAXED); r[1] = weft__load(&x, RELAXED))
THREAD(pass_on, if (weft__load(&x, RELAXED)) weft__store(&y, 1, RELEASE))
THREAD(overwrite_relaxed, if ((r[0] = weft__load(&y, RELAXED))) weft__store(&x, 2, RELAXED))
THREAD(overwrite_acquire, if ((r[0] = weft__load(&y, ACQUIRE))) weft__store(&x, 2, RELAXED))
THREAD(xy_stores, weft__store(&x, 1, RELEASE); weft__store(&y, 2, RELEASE))
THREAD(yx_stores, weft__store(&y, 1, RELEASE); weft__store(&x, 2, RELEASE))
THREAD(xy_sc_stores, weft__store(&x, 1, SEQ_CST); weft__store(&y, 2, SEQ_CST))
THREAD(yx_sc_stores, weft__store(&y, 1, SEQ_CST); weft__store(&x, 2, SEQ_CST))

THREAD(add_left, r[0] = weft__fetch_add(&x, 1, RELAXED))
THREAD(add_right, r[1] = weft__fetch_add(&x, 1, RELAXED))
THREAD(claim_left, int zero = 0; r[0] = weft__cas(&x, &zero, 1, RELAXED, RELAXED))
THREAD(claim_right, int zero = 0; r[1] = weft__cas(&x, &zero, 1, RELAXED, RELAXED))
THREAD(set_x_to_two, weft__store(&x, 2, RELAXED))
/* clang-format on */

static void final_x(void)
{
    r[1] = weft__load(&x, RELAXED);
}

static void final_y_and_x(void)
{
    r[0] = weft__load(&y, RELAXED);
    r[1] = weft__load(&x, RELAXED);
}

Test(litmus, message_passing_needs_both_release_and_acquire)
{
    cr_assert_eq(OUTCOMES(send_release, take_acquire), ALL_PAIRS & ~PAIR(1, 0));
    cr_assert_eq(OUTCOMES(send_relaxed, take_acquire), ALL_PAIRS);
    cr_assert_eq(OUTCOMES(send_release, take_relaxed), ALL_PAIRS);
}

Test(litmus, fences_in_the_right_place_pass_a_message)
{
    cr_assert_eq(OUTCOMES(send_fenced, take_fenced), ALL_PAIRS & ~PAIR(1, 0));
    cr_assert_eq(OUTCOMES(send_fenced, take_acquire), ALL_PAIRS & ~PAIR(1, 0));
    cr_assert_eq(OUTCOMES(send_release, take_fenced), ALL_PAIRS & ~PAIR(1, 0));
    cr_assert_eq(OUTCOMES(send_fence_early, take_fenced), ALL_PAIRS);
}

Test(litmus, a_failed_cas_is_a_load_with_the_failure_ordering)
{
    cr_assert_eq(OUTCOMES(send_release, take_by_failed_cas), ALL_PAIRS & ~PAIR(1, 0));
    cr_assert_eq(OUTCOMES(send_release, take_by_failed_relaxed_cas), ALL_PAIRS);
}

Test(litmus, an_update_continues_a_release_sequence_and_a_store_ends_it)
{
    uint64_t ordered = (ALL_PAIRS & ~PAIR(1, 0)) | PAIR(2, 1);

    cr_assert_eq(OUTCOMES(send_release, relay_by_update, take_acquire), ordered);
    cr_assert_eq(OUTCOMES(send_release, relay_by_store, take_acquire), ordered | PAIR(2, 0));
}

Test(litmus, store_buffering_needs_seq_cst_on_both_sides)
{
    cr_assert_eq(OUTCOMES(left_sc, right_sc), ALL_PAIRS & ~PAIR(0, 0));
    cr_assert_eq(OUTCOMES(left_fenced, right_fenced), ALL_PAIRS & ~PAIR(0, 0));
    cr_assert_eq(OUTCOMES(left_fenced, right_sc), ALL_PAIRS & ~PAIR(0, 0));
    cr_assert_eq(OUTCOMES(left_release, right_release), ALL_PAIRS);
    cr_assert_eq(OUTCOMES(left_sc, right_release), ALL_PAIRS);
    cr_assert_eq(OUTCOMES(left_fenced, right_half_fenced), ALL_PAIRS);
}

Test(litmus, a_seq_cst_update_is_not_a_fence)
{
    cr_assert_eq(OUTCOMES(left_fenced, right_sc_update), ALL_PAIRS);
}

Test(litmus, readers_agree_on_independent_writes_only_with_seq_cst)
{
    uint64_t all = 0xffff, agreeing = all & ~PAIR(1, 1);

    cr_assert_eq(OUTCOMES(set_x, set_y, xy_acquire, yx_acquire), all);
    cr_assert_eq(OUTCOMES(set_x, set_y, xy_sc, yx_sc), agreeing);
    cr_assert_eq(OUTCOMES(set_x_relaxed, set_y_relaxed, xy_fenced, yx_fenced), agreeing);
}

Test(litmus, reads_of_one_location_never_go_back)
{
    cr_assert_eq(OUTCOMES(count_to_two, read_twice),
                 PAIR(0, 0) | PAIR(0, 1) | PAIR(0, 2) | PAIR(1, 1) | PAIR(1, 2) | PAIR(2, 2));
}

Test(litmus, a_release_passes_on_what_its_thread_has_read)
{
    cr_assert_eq(OUTCOMES(set_x_relaxed, pass_on, take_acquire), ALL_PAIRS & ~PAIR(1, 0));
}

Test(litmus, a_later_store_can_lose_unless_it_is_ordered)
{
    read_final_values = final_x;
    cr_assert_eq(OUTCOMES(send_release, overwrite_acquire), PAIR(0, 1) | PAIR(1, 2));
    cr_assert_eq(OUTCOMES(send_release, overwrite_relaxed), PAIR(0, 1) | PAIR(1, 2) | PAIR(1, 1));
}

Test(litmus, both_first_stores_can_win_unless_seq_cst)
{
    uint64_t interleaved = PAIR(1, 2) | PAIR(2, 1) | PAIR(2, 2);

    read_final_values = final_y_and_x;
    cr_assert_eq(OUTCOMES(xy_sc_stores, yx_sc_stores), interleaved);
    cr_assert_eq(OUTCOMES(xy_stores, yx_stores), interleaved | PAIR(1, 1));
}

Test(litmus, updates_are_atomic_even_when_relaxed)
{
    cr_assert_eq(OUTCOMES(add_left, add_right), PAIR(0, 1) | PAIR(1, 0));
    cr_assert_eq(OUTCOMES(claim_left, claim_right), PAIR(0, 1) | PAIR(1, 0));
    read_final_values = final_x;
    cr_assert_eq(OUTCOMES(add_left, set_x_to_two), PAIR(0, 2) | PAIR(2, 3));
}

static void use_every_operation(void)
{
    int8_t small = -1;
    uint64_t large = UINT64_MAX;
    int *pointer = NULL, *expected = &y;
    bool flag = false;

    MODEL_ASSERT(weft__fetch_add(&small, 1, RELAXED) == -1 && weft__load(&small, RELAXED) == 0);
    MODEL_ASSERT(weft__fetch_sub(&small, 2, RELAXED) == 0 && small == -2);
    MODEL_ASSERT(weft__fetch_and(&large, ~UINT64_C(3), RELAXED) == UINT64_MAX);
    MODEL_ASSERT(weft__fetch_or(&large, 1, RELAXED) == UINT64_MAX - 3 && large == UINT64_MAX - 2);
    MODEL_ASSERT(!weft__cas(&pointer, &expected, &x, RELAXED, RELAXED) && !expected);
    MODEL_ASSERT(weft__cas(&pointer, &expected, &x, RELAXED, RELAXED) && pointer == &x);
    MODEL_ASSERT(!weft__exchange(&flag, !weft__load((const bool *)&flag, RELAXED), RELAXED));
    MODEL_ASSERT(flag);
    small = 7;
    MODEL_ASSERT(weft__load(&small, RELAXED) == 7);
}

Test(litmus, operations_compute_at_every_width_and_see_plain_writes)
{
    cr_assert(model_check(&(struct model){.run = use_every_operation}));
}
