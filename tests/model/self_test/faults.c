/* The checker against small programs, each in a faulty and a correct variant. */
#include "base/atomics.h"
#include "base/futex.h"
#include "base/thread.h"
#include "checker/model.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static bool faulty;
static struct {
    uint32_t flag, sleeping;
    int data, *block;
} shared;
static void (*first_thread)(void *), (*second_thread)(void *);

#define THREAD(name) static void name(__attribute__((unused)) void *argument)

static void run_pair(void)
{
    memset(&shared, 0, sizeof shared);
    model_spawn(first_thread, NULL);
    model_spawn(second_thread, NULL);
    model_join_all();
}

static enum model_verdict verdict_of(struct model model)
{
    return model_explore(&model, NULL).verdict;
}

static void expect_only_when_faulty(enum model_verdict expected, void (*first)(void *),
                                    void (*second)(void *))
{
    first_thread = first;
    second_thread = second;
    faulty = false;
    cr_assert(model_check(&(struct model){.run = run_pair}));
    faulty = true;
    cr_assert_eq(verdict_of((struct model){.run = run_pair}), expected);
}

THREAD(raise_flag)
{
    if (faulty)
        weft__store(&shared.flag, 1, RELAXED);
    else
        weft__store(&shared.flag, 1, RELEASE);
}

THREAD(await_flag)
{
    while (!weft__load(&shared.flag, ACQUIRE))
        weft__spin_hint();
}

THREAD(write_data)
{
    weft__note_write(&shared.data);
    raise_flag(NULL);
}

THREAD(read_data)
{
    await_flag(NULL);
    weft__note_read(&shared.data);
}

Test(faults, unpublished_plain_data_is_a_race)
{
    expect_only_when_faulty(MODEL_RACE, write_data, read_data);
}

Test(faults, the_trace_names_the_steps_and_both_sides_of_a_race)
{
    char text[4096] = "";
    FILE *report = fmemopen(text, sizeof text - 1, "w");

    expect_only_when_faulty(MODEL_RACE, write_data, read_data);
    model_explore(&(struct model){.run = run_pair}, report);
    fclose(report);
    cr_assert(strstr(text, "thread 1: faults.c:"), "%s", text);
    cr_assert(strstr(text, "store &shared.flag RELAXED"), "%s", text);
    cr_assert(strstr(text, "thread 2's plain read &shared.data"), "%s", text);
    cr_assert(strstr(text, "thread 1's plain write &shared.data"), "%s", text);
}

THREAD(fence_then_write_late)
{
    if (!faulty)
        weft__note_write(&shared.data);
    weft__fence(SEQ_CST);
    if (faulty)
        weft__note_write(&shared.data);
    weft__store(&shared.flag, 1, RELAXED);
}

Test(faults, a_fence_publishes_only_what_comes_before_it)
{
    expect_only_when_faulty(MODEL_RACE, fence_then_write_late, read_data);
}

THREAD(allocate_block)
{
    shared.block = calloc(1, sizeof *shared.block);
    raise_flag(NULL);
}

THREAD(use_and_free_block)
{
    await_flag(NULL);
    MODEL_ASSERT(weft__load(shared.block, RELAXED) == 0);
    free(shared.block);
}

Test(faults, an_unpublished_allocation_is_a_race)
{
    expect_only_when_faulty(MODEL_RACE, allocate_block, use_and_free_block);
}

THREAD(finish_with_data)
{
    weft__load(&shared.data, RELAXED);
    raise_flag(NULL);
}

THREAD(touch_data_too_late)
{
    weft__store(&shared.flag, 1, RELEASE);
    if (faulty)
        weft__load(&shared.data, RELAXED);
}

THREAD(free_data)
{
    await_flag(NULL);
    model_declare_freed(&shared.data, sizeof shared.data);
}

Test(faults, a_use_that_is_not_ordered_before_the_free_is_found)
{
    expect_only_when_faulty(MODEL_USE_AFTER_FREE, finish_with_data, free_data);
    expect_only_when_faulty(MODEL_USE_AFTER_FREE, touch_data_too_late, free_data);
}

THREAD(reuse_data)
{
    free_data(NULL);
    if (!faulty)
        model_declare_allocated(&shared.data, sizeof shared.data);
    weft__note_write(&shared.data);
}

THREAD(keep_block)
{
    shared.block = malloc(sizeof *shared.block);
    weft__store(shared.block, 5, RELAXED);
    shared.block = realloc(shared.block, 64);
    MODEL_ASSERT(weft__load(shared.block, RELAXED) == 5);
    if (!faulty)
        free(shared.block);
}

Test(faults, freed_memory_may_be_used_once_allocated_again)
{
    expect_only_when_faulty(MODEL_USE_AFTER_FREE, raise_flag, reuse_data);
}

Test(faults, a_block_that_is_never_freed_is_a_leak)
{
    expect_only_when_faulty(MODEL_LEAK, raise_flag, keep_block);
}

THREAD(sleep_until_data)
{
    weft__store(&shared.sleeping, 1, RELAXED);
    weft__fence(SEQ_CST);
    while (!weft__load(&shared.data, RELAXED) && weft__load(&shared.sleeping, RELAXED))
        weft__futex_wait(&shared.sleeping, 1, UINT64_MAX);
}

THREAD(wake_if_sleeping)
{
    weft__store(&shared.data, 1, RELAXED);
    if (!faulty)
        weft__fence(SEQ_CST);
    if (weft__load(&shared.sleeping, RELAXED)) {
        weft__store(&shared.sleeping, 0, RELAXED);
        weft__futex_wake(&shared.sleeping, 1);
    }
}

Test(faults, a_missing_fence_loses_a_wake_up)
{
    expect_only_when_faulty(MODEL_DEADLOCK, sleep_until_data, wake_if_sleeping);
}

THREAD(spin_then_sleep)
{
    for (int turn = 0; turn < 100; turn++) {
        if (weft__load(&shared.flag, RELAXED))
            return;
        weft__spin_hint();
    }
    weft__futex_wait(&shared.flag, 0, UINT64_MAX);
}

THREAD(set_and_wake)
{
    weft__store(&shared.flag, 1, RELAXED);
    if (!faulty)
        weft__futex_wake(&shared.flag, 1);
}

Test(faults, the_sleep_after_a_bounded_spin_is_reached)
{
    expect_only_when_faulty(MODEL_DEADLOCK, spin_then_sleep, set_and_wake);
}

THREAD(always_wake)
{
    weft__store(&shared.flag, 1, RELAXED);
    weft__futex_wake(&shared.flag, 1);
}

THREAD(trust_the_futex)
{
    do
        weft__futex_wait(&shared.flag, 0, UINT64_MAX);
    while (!faulty && !weft__load(&shared.flag, RELAXED));
    MODEL_ASSERT(weft__load(&shared.flag, RELAXED));
}

THREAD(wait_briefly)
{
    bool woken = weft__futex_wait(&shared.flag, 0, 1000);

    MODEL_ASSERT(woken || !faulty);
}

Test(faults, a_futex_wait_can_return_early_or_time_out)
{
    expect_only_when_faulty(MODEL_ASSERTION, trust_the_futex, always_wake);
    expect_only_when_faulty(MODEL_ASSERTION, wait_briefly, always_wake);
}

THREAD(forget_flag)
{
    weft__store(&shared.flag, !faulty, RELEASE);
}

Test(faults, a_spin_that_nothing_ends_is_a_livelock)
{
    expect_only_when_faulty(MODEL_LIVELOCK, await_flag, forget_flag);
}

THREAD(increment_under_spin_lock)
{
    while (weft__exchange(&shared.flag, 1, ACQUIRE))
        weft__thread_yield();
    weft__note_write(&shared.data);
    weft__store(&shared.flag, 0, RELEASE);
}

static void three_spinners(void)
{
    memset(&shared, 0, sizeof shared);
    for (int i = 0; i < 3; i++)
        model_spawn(increment_under_spin_lock, NULL);
}

Test(faults, spinners_do_not_starve_the_thread_that_they_wait_for)
{
    cr_assert(model_check(&(struct model){.run = three_spinners}));
}

THREAD(crash)
{
    if (faulty)
        weft__store(shared.block, 1, RELAXED);
}

Test(faults, a_crash_is_a_verdict)
{
    expect_only_when_faulty(MODEL_CRASH, raise_flag, crash);
    cr_assert_eq(verdict_of((struct model){.run = run_pair}), MODEL_CRASH);
}
