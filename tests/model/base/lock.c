/* The lock: exclusion, sleepers, and freeing it as soon as it is had. */
#include "base/lock.h"
#include "checker/model.h"

#include <criterion/criterion.h>
#include <stdlib.h>

struct guarded {
    struct weft__lock lock;
    int users;
};

static void use_and_leave(void *argument)
{
    struct guarded *guarded = argument;

    weft__lock(&guarded->lock);
    weft__note_write(&guarded->users);
    bool is_last = --guarded->users == 0;
    weft__unlock(&guarded->lock);
    if (is_last)
        free(guarded);
}

static void last_of_three_holders_frees_it(void)
{
    struct guarded *guarded = calloc(1, sizeof *guarded);

    guarded->users = 3;
    model_spawn(use_and_leave, guarded);
    model_spawn(use_and_leave, guarded);
    use_and_leave(guarded);
}

Test(lock, excludes_and_wakes_every_sleeper)
{
    static const struct model models[] = {MODEL(last_of_three_holders_frees_it), {0}};

    cr_assert(model_verify(&(struct model_mutation){"base/lock.", models, NULL}));
}
