/* Pointers to async functions. */
#include "support/tasks.h"

#include <string.h>
#include <weft/call.h>

WEFT_ASYNC_POINTER(int, transform, ((int, value)));

WEFT_ASYNC(int, double_later, ((int, number)), ())
{
    WEFT_BEGIN;
    WEFT_TRY(weft_sleep(WEFT_US(50)));
    WEFT_RETURN(2 * self->number);
}

/* Its frame never fits behind its caller's, and only the runtime can align it. */
WEFT_ASYNC(int, negate_in_a_large_frame, ((int, value)), (_Alignas(64) char scratch[5000];))
{
    WEFT_BEGIN;
    CHECK_EQ((uintptr_t)self->scratch % 64, 0);
    memset(self->scratch, 1, sizeof self->scratch);
    WEFT_AWAIT(weft_yield());
    WEFT_RETURN(-self->value * self->scratch[4999]);
}

static const struct {
    transform function;
    int of_seven;
} table[] = {
    {WEFT_ASYNC_ADDRESS(transform, give), 7},
    {WEFT_ASYNC_ADDRESS(transform, double_later), 14},
    {WEFT_ASYNC_ADDRESS(transform, negate_in_a_large_frame), -7},
};

WEFT_ASYNC(void, use_in_every_way, ((transform, function), (int, expected)),
           (WEFT_HANDLE(int) handle; WEFT_SCOPE(int) scope; int first, second;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_invoke(self->function, 7), self->expected);
    CHECK_AWAIT(weft_timeout(PATIENCE, weft_shield(weft_invoke(self->function, 7))),
                self->expected);

    CHECK_AWAIT(weft_select(WEFT_BRANCH(NULL, wait_for_cancel(NULL)),
                            WEFT_BRANCH(&self->first, weft_invoke(self->function, 7))),
                2);
    CHECK_EQ(self->first, self->expected);

    WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(&self->first, weft_invoke(self->function, 0)),
                              WEFT_BRANCH(&self->second, weft_invoke(self->function, 7))));
    CHECK(self->first == 0 && self->second == self->expected);

    CHECK_EQ(weft_spawn(weft_invoke(self->function, 7), &self->handle), 0);
    CHECK_AWAIT(weft_join(&self->handle, &self->first), 0);
    CHECK_EQ(self->first, self->expected);

    WEFT_SCOPE_OPEN(self->scope);
    CHECK_EQ(weft_scope_spawn(self->scope, weft_invoke(self->function, 0)), 0);
    CHECK_AWAIT(weft_scope_next(self->scope, &self->first), 0);
    CHECK_EQ(self->first, 0);
    WEFT_RETURN();
}

Test(pointer, builds_calls_for_awaits_wrappers_selects_forks_spawns_and_scopes)
{
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        RUN(use_in_every_way(table[i].function, table[i].of_seven), .workers = 2);
}

struct label {
    char text[20];
};

WEFT_ASYNC_POINTER(struct label, labeller, ((char, letter), (double, count), (struct label, base)));
WEFT_ASYNC_POINTER(int, action, ());

WEFT_ASYNC(struct label, append, ((char, letter), (double, count), (struct label, base)), ())
{
    WEFT_BEGIN;
    memset(strchr(self->base.text, '\0'), self->letter, (size_t)self->count);
    WEFT_RETURN(self->base);
}

Test(pointer, converts_arguments_and_evaluates_each_once)
{
    labeller functions[] = {WEFT_ASYNC_ADDRESS(labeller, append), NULL}, *next = functions;
    struct label label;
    int count = 3;

    cr_assert_eq(
        weft_block_on(NULL, weft_invoke(*next++, 'b', count++, (struct label){"a"}), &label), 0);
    cr_assert_str_eq(label.text, "abbb");
    cr_assert(next == functions + 1 && count == 4);
}

Test(pointer, may_point_to_an_awaitable_of_the_library)
{
    action yield = WEFT_ASYNC_ADDRESS(action, weft_yield);
    int result = 1;

    cr_assert(yield != WEFT_ASYNC_ADDRESS(action, yield_until_cancelled));
    cr_assert_eq(weft_block_on(NULL, weft_invoke(yield), &result), 0);
    cr_assert_eq(result, 0);
}

struct layer;
WEFT_ASYNC_POINTER(int, middleware, ((const struct layer *, next), (int, request)));

struct layer {
    middleware handle;
};

WEFT_ASYNC(int, limit_time, ((const struct layer *, next), (int, request)), (int status;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(
        self->status,
        weft_timeout(WEFT_US(100), weft_invoke(self->next->handle, self->next + 1, self->request)));
    WEFT_RETURN(self->status == -ETIMEDOUT ? self->request + 4 : self->status);
}

WEFT_ASYNC(int, never_answer, ((const struct layer *, next), (int, request)), ())
{
    WEFT_BEGIN;
    WEFT_TRY(wait_for_cancel(NULL));
    WEFT_RETURN(0);
}

Test(pointer, carries_cancellation_through_middleware)
{
    static const struct layer chain[] = {{WEFT_ASYNC_ADDRESS(middleware, limit_time)},
                                         {WEFT_ASYNC_ADDRESS(middleware, never_answer)}};
    int status = 0;

    cr_assert_eq(weft_block_on(NULL, weft_invoke(chain->handle, chain + 1, 500), &status), 0);
    cr_assert_eq(status, 504);
}
