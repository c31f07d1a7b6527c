/* The check of plain accesses, against a library function that notes none of its own. */
#include "checker/model.h"
#include "io/stream/byte_queue.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#ifdef MODEL_SEES_PLAIN_ACCESSES

static enum {
    IN_TURN,
    AT_ONCE,
    AFTER_THE_FREE
} plan;

static void clear(void *queue)
{
    weft__bytes_clear(queue);
}

static void clear_twice(void)
{
    struct weft__byte_queue *queue = calloc(1, sizeof *queue);

    model_check_plain_accesses();
    model_spawn(clear, queue);
    if (plan == IN_TURN)
        model_join_all();
    if (plan != AFTER_THE_FREE) {
        clear(queue);
        model_join_all();
    }
    free(queue);
    model_join_all();
}

static enum model_verdict verdict(void)
{
    return model_explore(&(struct model){.run = clear_twice}, NULL).verdict;
}

Test(plain_accesses, fail_a_model_unless_they_are_ordered)
{
    plan = IN_TURN;
    cr_assert_eq(verdict(), MODEL_PASSED);
    plan = AT_ONCE;
    cr_assert_eq(verdict(), MODEL_RACE);
    plan = AFTER_THE_FREE;
    cr_assert_eq(verdict(), MODEL_USE_AFTER_FREE);
}

#endif
