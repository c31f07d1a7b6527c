/* Erased calls. */
#include "support/tasks.h"

#include <weft/call.h>

typedef WEFT_ANY_CALL(int) job;
typedef WEFT_ANY_CALL(int, 256) large_job;
typedef WEFT_ANY_CALL(void) chore;

struct aligned {
    _Alignas(32) int value;
};

WEFT_ASYNC(int, unwrap, ((char, sign), (struct aligned, box)), (char scratch[3000];))
{
    WEFT_BEGIN;
    CHECK_EQ((uintptr_t)&self->box % 32, 0);
    WEFT_AWAIT(weft_yield());
    WEFT_RETURN(self->sign == '-' ? -self->box.value : self->box.value);
}

enum {
    SHAPES = 4
};

/* Each gives 7. */
static job make_job(int shape)
{
    switch (shape) {
    case 0:
        return weft_erase(job, give(7));
    case 1:
        return weft_erase(job, give_later(7, WEFT_US(50)));
    case 2:
        return weft_erase(job, weft_timeout(PATIENCE, give_later(7, WEFT_US(50))));
    default:
        return weft_erase(job, unwrap('-', (struct aligned){-7}));
    }
}

WEFT_ASYNC(void, use_in_every_way, ((job, work)),
           (WEFT_HANDLE(int) handle; WEFT_SCOPE(int) scope; large_job nested; int first, second;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(self->work, 7);
    self->nested = weft_erase(large_job, weft_timeout(PATIENCE, self->work));
    CHECK_AWAIT(self->nested, 7);

    CHECK_AWAIT(weft_select(WEFT_BRANCH(&self->first, self->work),
                            WEFT_BRANCH(NULL, wait_for_cancel(NULL))),
                1);
    CHECK_EQ(self->first, 7);

    self->first = self->second = 0;
    WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(&self->first, self->work),
                              WEFT_BRANCH(&self->second, self->nested)));
    CHECK(self->first == 7 && self->second == 7);

    self->first = self->second = 0;
    CHECK_EQ(weft_spawn(self->work, &self->handle), 0);
    CHECK_AWAIT(weft_join(&self->handle, &self->first), 0);
    WEFT_SCOPE_OPEN(self->scope);
    CHECK_EQ(weft_scope_spawn(self->scope, self->work), 0);
    CHECK_AWAIT(weft_scope_next(self->scope, &self->second), 0);
    CHECK(self->first == 7 && self->second == 7);
    WEFT_RETURN();
}

Test(erased, runs_afresh_in_awaits_wrappers_selects_forks_spawns_and_scopes)
{
    for (int shape = 0; shape < SHAPES; shape++)
        RUN(use_in_every_way(make_job(shape)), .workers = 2);
}

WEFT_ASYNC(void, run_chores, ((WEFT_RECEIVER(chore), chores)), (chore next; int status;))
{
    WEFT_BEGIN;
    for (;;) {
        WEFT_AWAIT(self->status, weft_channel_recv(self->chores, &self->next));
        if (self->status < 0)
            WEFT_RETURN();
        WEFT_AWAIT(self->next);
    }
}

Test(erased, travels_through_a_channel)
{
    WEFT_SENDER(chore) sender;
    WEFT_RECEIVER(chore) receiver;
    atomic_int count = 0;
    chore once = weft_erase(chore, count_once(&count));
    chore twice = weft_erase(chore, weft_fork_join(WEFT_BRANCH(NULL, count_once(&count)),
                                                   WEFT_BRANCH(NULL, count_once(&count))));

    cr_assert_eq(weft_channel_create(&sender, &receiver, 2), 0);
    cr_assert_eq(weft_channel_try_send(sender, once), 0);
    cr_assert_eq(weft_channel_try_send(sender, twice), 0);
    weft_channel_release(&sender);
    RUN(run_chores(receiver), .workers = 2);
    weft_channel_release(&receiver);
    cr_assert_eq(count, 3);
}

/* If the spawn did not see the region, the task would watch a token that had been freed. */
WEFT_ASYNC(void, spawn_with_a_token, (),
           (weft_token * parent, *token; WEFT_HANDLE(int) handle; int result;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_token_create(&self->parent, NULL), 0);
    CHECK_EQ(weft_token_create(&self->token, self->parent), 0);
    CHECK_EQ(weft_spawn(weft_erase(job, weft_with_token(self->token, wait_for_cancel(NULL))),
                        &self->handle),
             0);
    weft_token_release(self->token);
    weft_token_cancel(self->parent);
    CHECK_AWAIT(weft_join(&self->handle, &self->result), 0);
    CHECK_EQ(self->result, -ECANCELED);
    weft_token_release(self->parent);
    WEFT_RETURN();
}

Test(erased, lets_a_spawn_retain_its_token)
{
    RUN(spawn_with_a_token(), .workers = 1);
}
