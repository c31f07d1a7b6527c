/* The checker's search: its bounds, and the models that it refuses to pass. */
#include "base/atomics.h"
#include "checker/model.h"

#include <criterion/criterion.h>

#define VERDICT(...) model_explore(&(struct model){__VA_ARGS__}, NULL).verdict

static uint32_t flag;

static void blink(void *unused)
{
    (void)unused;
    weft__store(&flag, 1, RELAXED);
    weft__store(&flag, 0, RELAXED);
}

static void look(void *unused)
{
    (void)unused;
    MODEL_ASSERT(!weft__load(&flag, RELAXED));
}

static void miss_the_blink(void)
{
    flag = 0;
    model_spawn(blink, NULL);
    model_spawn(look, NULL);
    model_join_all();
}

static enum model_verdict verdict_within(int preemptions, int weak_steps)
{
    return VERDICT(.run = miss_the_blink, .preemptions = preemptions, .weak_steps = weak_steps);
}

Test(search, goes_as_far_as_its_bounds)
{
    cr_assert_eq(verdict_within(MODEL_NONE, MODEL_NONE), MODEL_PASSED);
    cr_assert_eq(verdict_within(1, MODEL_NONE), MODEL_ASSERTION);
    cr_assert_eq(verdict_within(MODEL_NONE, 1), MODEL_ASSERTION);
}

static void choose_twice(void)
{
    model_choose(3);
    model_choose(4);
}

static void remember_earlier_runs(void)
{
    model_choose(2 + flag++);
}

Test(search, does_not_pass_if_it_is_unfinished_or_unrepeatable)
{
    cr_assert_eq(model_explore(&(struct model){.run = choose_twice}, NULL).executions, 12);
    cr_assert_eq(VERDICT(.run = choose_twice, .executions = 11), MODEL_UNUSABLE);
    cr_assert_eq(VERDICT(.run = remember_earlier_runs), MODEL_UNUSABLE);
}
