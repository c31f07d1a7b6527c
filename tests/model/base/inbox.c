/* The inbox: several pushers, and an owner and a thief that both take. */
#include "base/inbox.h"
#include "checker/model.h"

#include <criterion/criterion.h>

static struct shared {
    struct weft__inbox inbox;
    struct item {
        struct weft__link link;
        int takes;
    } items[3];
} shared;

static void push(void *argument)
{
    struct item *item = argument;

    weft__note_write(&item->takes);
    weft__inbox_push(&shared.inbox, &item->link);
}

static void push_two(void *unused)
{
    (void)unused;
    push(&shared.items[0]);
    push(&shared.items[1]);
}

static void take(void *unused)
{
    bool has_second = false;

    (void)unused;
    for (struct weft__link *link = weft__inbox_take(&shared.inbox); link; link = link->next) {
        struct item *item = (struct item *)link;

        MODEL_ASSERT(!(has_second && item == &shared.items[0]));
        has_second |= item == &shared.items[1];
        weft__note_write(&item->takes);
        item->takes++;
    }
}

static void each_item_is_taken_once_and_in_order(void)
{
    shared = (struct shared){0};
    model_spawn(push_two, NULL);
    model_spawn(push, &shared.items[2]);
    model_spawn(take, NULL);
    take(NULL);
    model_join_all();
    take(NULL);
    for (int i = 0; i < 3; i++)
        MODEL_ASSERT(shared.items[i].takes == 1);
}

Test(inbox, loses_and_repeats_nothing)
{
    static const struct model models[] = {
        MODEL(each_item_is_taken_once_and_in_order, .weak_steps = 1), {0}};

    cr_assert(model_verify(&(struct model_mutation){"base/inbox.h", models, NULL}));
}
