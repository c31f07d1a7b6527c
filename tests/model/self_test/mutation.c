/* Mutation mode, on a hand-over with two orderings that matter and one that does not. */
#include "base/atomics.h"
#include "checker/model.h"

#include <criterion/criterion.h>
#include <string.h>

#define NEEDLESS "receive: cas &flag ACQ_REL to ACQUIRE"

static int flag, data;
static char text[4096];

static void receive(void *unused)
{
    (void)unused;
    if (weft__cas(&flag, &(int){1}, 2, ACQ_REL, RELAXED))
        weft__note_read(&data);
}

static void hand_over(void)
{
    flag = 0;
    model_spawn(receive, NULL);
    weft__note_write(&data);
    weft__store(&flag, 1, RELEASE);
}

static void broken_hand_over(void)
{
    hand_over();
    weft__note_write(&data);
}

static bool mutate(const char *targets, void (*run)(void), const struct model_survivor *survivors)
{
    const struct model models[] = {{.run = run}, {0}};
    FILE *report = fmemopen(text, sizeof text - 1, "w");
    bool matched = model_mutate(&(struct model_mutation){targets, models, survivors}, report);

    fclose(report);
    return matched;
}

static const struct model_survivor expected[] = {{NEEDLESS, "nothing is published back"}, {0}};

Test(mutation, passes_when_exactly_the_listed_weakenings_survive)
{
    cr_assert(mutate(__FILE__, hand_over, expected), "%s", text);
    cr_assert(strstr(text, "store &flag RELEASE to RELAXED\" caught: data race"), "%s", text);
    cr_assert(strstr(text, "caught 2 of 3"), "%s", text);
    cr_assert(model_check(&(struct model){.run = hand_over}), "an ordering stayed weak");
}

Test(mutation, a_survivor_needs_an_entry_with_a_reason)
{
    cr_assert_not(mutate(__FILE__, hand_over, NULL));
    cr_assert(strstr(text, NEEDLESS "\" SURVIVED"), "%s", text);
    cr_assert_not(mutate(__FILE__, hand_over, (struct model_survivor[]){{NEEDLESS, ""}, {0}}));
}

Test(mutation, an_entry_that_is_no_longer_needed_fails)
{
    const struct model_survivor survivors[] = {
        expected[0], {"hand_over: store &flag RELEASE to RELAXED", "out of date"}, {0}};

    cr_assert_not(mutate(__FILE__, hand_over, survivors));
    cr_assert(strstr(text, "EXCUSES NOTHING"), "%s", text);
}

Test(mutation, proves_nothing_from_a_failing_model_or_the_wrong_file)
{
    cr_assert_not(mutate(__FILE__, broken_hand_over, expected));
    cr_assert_not(mutate("elsewhere.c", hand_over, NULL));
}
