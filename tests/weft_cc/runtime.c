/* Translated functions work with everything that takes a call, and with the macro style. */
#include "weft_cc/later.h"

#include <stdio.h>

WEFT_BLOCKING(int, twice, ((const int *, number)))
{
    return 2 * *number;
}

static async void add_later(atomic_int *total, const int *amount)
{
    atomic_fetch_add(total, await(later(*amount)));
}

ASYNC_TEST(runtime, spawns_wrappers_and_jobs_borrow_locals)
{
    WEFT_HANDLE(int) handles[2];
    int first, second, status;

    for (int i = 0; i < 2; i++)
        CHECK_EQ(weft_spawn(later(i + 1), &handles[i], .name = "child"), 0);
    CHECK_EQ(await(weft_join(&handles[0], &first)) + await(weft_join(&handles[1], &second)), 0);
    CHECK_EQ(await(weft_offload(twice(&second), &first)), 0);
    CHECK_EQ(first, 4);
    CHECK_EQ(await(weft_timeout(await(later(1)), wait_for_cancel(NULL), &status)), -ETIMEDOUT);
    CHECK_EQ(status, -ETIMEDOUT);
    CHECK_EQ(await(weft_select(WEFT_BRANCH(NULL, weft_sleep(WEFT_FOREVER)),
                               WEFT_BRANCH(&first, later(await(later(5)))))),
             2);
    await(weft_fork_join(WEFT_BRANCH(&first, later(first + 1)), WEFT_BRANCH(&second, later(7))));
    CHECK_EQ(first * second, 42);
}

static async void add_range(weft_range piece, atomic_int *total)
{
    for (size_t i = piece.first; i < piece.end; i++)
        *total += await(later((int)i));
}

ASYNC_TEST(runtime, calls_go_to_other_workers_and_fork_over_ranges)
{
    WEFT_CALL_TO(later) calls[] = {later(1), later(await(later(2)))};
    WEFT_SCOPE(void) scope;
    atomic_int total = 0;
    int results[2];

    CHECK_EQ(await(weft_on_worker(await(later(1)), give_worker_number())), 1);
    CHECK_EQ(await(weft_fork_range(0, await(later(10)), 3, add_range, &total)), 0);
    CHECK_EQ(await(weft_fork_all(calls, 2, results)), 0);
    WEFT_SCOPE_OPEN(scope);
    CHECK_EQ(weft_scope_spawn_to(scope, 1, add_later(&total, &results[1])), 0);
    CHECK_EQ(await(weft_scope_join(scope)), 0);
    CHECK_EQ(total, 47);
}

ASYNC_TEST(runtime, a_scope_ends_with_its_block)
{
    atomic_int total = 0;

    for (int round = 1; round <= 3; round++) {
        WEFT_SCOPE(void) scope;
        WEFT_SCOPE_OPEN(scope, .limit = 2);
        int amounts[] = {1, 2, 3};

        CHECK_EQ(atomic_load(&total), 6 * (round - 1));
        for (int i = 0; i < 3; i++)
            CHECK_EQ(weft_scope_spawn(scope, add_later(&total, &amounts[i])), 0);
    }
    CHECK_EQ(total, 18);
}

static async int cancelled_around_a_defer(void)
{
    CHECK_EQ(await(wait_for_cancel(NULL)), -ETIMEDOUT);
    {
        defer {
            CHECK_EQ(await(weft_sleep(1)), 0);
        }
    }
    defer {
        CHECK_EQ(await(weft_sleep(1)), 0);
    }
    return await(weft_sleep(1));
}

ASYNC_TEST(runtime, a_defer_is_shielded_and_what_follows_is_not)
{
    CHECK_EQ(await(weft_timeout(1, cancelled_around_a_defer())), -ETIMEDOUT);
    CHECK_EQ(await(weft_timeout(1, wait_for_cancel(NULL))), -ETIMEDOUT);
}

static async int needs_memory(void)
{
    char large[1 << 20] = {0};

    return await(text_later(large))[0];
}

static async void abandoned(bool in_a_defer)
{
    char letter = 'c';

    defer {
        step(letter, 0);
    }
    {
        defer {
            step('a', 0);
        }
    }
    defer {
        defer {
            step('b', 0);
        }
        await(needs_memory());
        step('x', 0);
    }
    test_memory.refuse = true;
    if (!in_a_defer)
        step('x', await(needs_memory()));
}

static async int is_shielded_afterwards(bool in_a_defer)
{
    int status = 0;

    await(weft_timeout(PATIENCE, abandoned(in_a_defer), &status));
    test_memory.refuse = false;
    CHECK_EQ(status, -ENOMEM);
    return await(wait_for_cancel(NULL)) != -ETIMEDOUT;
}

ASYNC_TEST(runtime, an_abandoned_function_runs_the_defers_that_are_armed)
{
    for (int in_a_defer = 0; in_a_defer < 2; in_a_defer++) {
        CHECK(!await(weft_timeout(1, is_shielded_afterwards(in_a_defer))));
        CHECK_STEPS("abc");
    }
}

static async int in_ordinary_c(int depth);

WEFT_ASYNC(int, in_macros, ((int, depth)), (WEFT_SCOPE(void) scope; int below;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope);
    WEFT_TRY(self->below, in_ordinary_c(self->depth - 1));
    WEFT_RETURN(self->below + 1);
}

static async int in_ordinary_c(int depth)
{
    return depth > 0 ? await(in_macros(depth)) : await(later(0));
}

ASYNC_TEST(runtime, the_two_styles_await_each_other)
{
    CHECK_EQ(await(in_ordinary_c(100)), 100);
}

static async void wake_self(void)
{
    weft_waker *waker = weft_waker_current();

    defer {
        weft_waker_release(waker);
    }
    weft_waker_wake(waker);
    WEFT_SUSPEND();
    step('a', 0);
}

ASYNC_TEST(runtime, a_function_may_suspend_by_itself)
{
    await(wake_self());
    CHECK_STEPS("a");
}

WEFT_ASYNC_POINTER(int, transform, ((int, value)));
typedef WEFT_ANY_CALL(int) any_int;

static async int count_up(WEFT_GENERATOR(int) numbers)
{
    defer {
        step('z', 0);
    }
    for (int i = 1;; i++)
        try(await(weft_generator_yield(numbers, i)));
}

ASYNC_TEST(runtime, calls_are_values)
{
    transform pointer = WEFT_ASYNC_ADDRESS(transform, later);
    any_int erased = weft_erase(any_int, weft_timeout(PATIENCE, later(2)));

    CHECK_EQ(await(weft_invoke(pointer, await(erased))) + await(erased), 4);
    {
        WEFT_GENERATOR(int) numbers;
        WEFT_GENERATOR_OPEN(numbers, count_up(numbers));
        int number = 0;

        while (number < 3)
            CHECK(await(weft_generator_next(numbers, &number)) >= 0);
    }
    CHECK_STEPS("z");
}

/* Each of these has the frame that would be written by hand. */
static async ssize_t echo(weft_socket peer)
{
    defer {
        weft_close(peer);
    }
    char data[4096];
    ssize_t n;

    while ((n = await(weft_timeout(WEFT_SECONDS(60), weft_recv(peer, data, sizeof data)))) > 0)
        if ((n = await(weft_send_all(peer, data, n))) < 0)
            break;
    return n;
}

static async int64_t two_blocks(int64_t which)
{
    char scratch[512];

    snprintf(scratch, sizeof scratch, "%d", (int)which);
    if (scratch[0] == '1') {
        char first[1000] = "";
        await(text_later(first));
    } else {
        char second[800] = "";
        await(text_later(second));
    }
    return 0;
}

struct echo_by_hand {
    weft__frame header;
    weft_socket peer;
    ssize_t result;
    char data[4096];
};

Test(runtime, a_frame_holds_only_what_lives_across_an_await)
{
#ifdef WEFT__TRANSLATING
    cr_assert_eq(echo__function.size, sizeof(struct echo_by_hand));
    cr_assert_eq(two_blocks__function.size, sizeof(weft__frame) + 16 + 1000);
#else
    (void)echo, (void)two_blocks;
#endif
}
