/* Calls and scope children on a named worker. */
#include "support/tasks.h"

static WEFT_TASK_LOCAL_KEY(int) key;

WEFT_ASYNC(int, note_worker, ((int *, borrowed)), ())
{
    WEFT_BEGIN;
    CHECK(weft_task_is_pinned());
    *self->borrowed = weft_worker_number();
    CHECK_AWAIT(weft_sleep(WEFT_US(50)), 0);
    CHECK_EQ(weft_worker_number(), *self->borrowed);
    WEFT_RETURN(*weft_task_local(key));
}

WEFT_ASYNC(void, visit_each, ((bool, is_pinned)), (int worker, seen, home;))
{
    WEFT_BEGIN;
    self->home = weft_worker_number();
    for (self->worker = 0; self->worker < 3; self->worker++) {
        CHECK_AWAIT(weft_on_worker(self->worker, note_worker(&self->seen)), 7);
        CHECK_EQ(self->seen, self->worker);
        CHECK_EQ(weft_task_is_pinned(), self->is_pinned);
        CHECK(!self->is_pinned || weft_worker_number() == self->home);
    }
    WEFT_RETURN();
}

Test(on_worker, runs_pinned_there_with_the_callers_frame_and_values)
{
    int seven = 7;

    cr_assert(!weft_task_is_pinned());
    RUN(weft_with_task_local(key, &seven, visit_each(false)), .workers = 3);
    RUN(weft_with_task_local(key, &seven, weft_on_every_worker(visit_each(true))), .workers = 3);
}

WEFT_ASYNC(bool, is_task, ((weft_waker *, expected)), ())
{
    WEFT_BEGIN;
    weft_waker *own = weft_waker_current();
    bool is_same = own == self->expected;

    weft_waker_release(own);
    WEFT_RETURN(is_same);
}

WEFT_ASYNC(void, stay_in_this_task, (), (weft_waker * own; int status;))
{
    WEFT_BEGIN;
    self->own = weft_waker_current();
    CHECK_AWAIT(weft_on_worker(weft_worker_number(), is_task(self->own), &self->status), true);
    CHECK_AWAIT(weft_on_worker(weft_worker_reference(), is_task(self->own), &self->status), true);
    CHECK_AWAIT(weft_on_worker(!weft_worker_number(), is_task(self->own), &self->status), false);
    CHECK_EQ(self->status, 0);
    weft_waker_release(self->own);
    WEFT_RETURN();
}

Test(on_worker, makes_no_task_for_a_caller_that_is_pinned_there)
{
    RUN(weft_on_every_worker(stay_in_this_task()), .workers = 2);
}

WEFT_ASYNC(int, clean_up_late, ((int *, cleaned)), ())
{
    WEFT_BEGIN;
    WEFT_DEFER {
        CHECK_AWAIT(weft_on_worker(0, give_later(1, WEFT_US(100))), 1);
        ++*self->cleaned;
    }
    WEFT_TRY(wait_for_cancel(NULL));
    WEFT_RETURN(0);
}

WEFT_ASYNC(void, cancel_visits, (), (int worker, cleaned, inner, outer; weft_token * fired;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_token_create(&self->fired, NULL), 0);
    weft_token_cancel(self->fired);
    for (self->worker = 0; self->worker < 2; self->worker++) {
        self->cleaned = 0;
        CHECK_AWAIT(
            weft_timeout(WEFT_US(100),
                         weft_on_worker(self->worker, clean_up_late(&self->cleaned), &self->inner),
                         &self->outer),
            -ETIMEDOUT);
        CHECK(self->inner == -ETIMEDOUT && self->outer == -ETIMEDOUT && self->cleaned == 1);
        CHECK_AWAIT(
            weft_select(WEFT_BRANCH(&self->inner,
                                    weft_on_worker(self->worker, clean_up_late(&self->cleaned))),
                        WEFT_BRANCH(NULL, weft_yield())),
            2);
        CHECK(self->inner == -ECANCELED && self->cleaned == 2);
        CHECK_AWAIT(
            weft_with_token(self->fired, weft_on_worker(self->worker, give(3)), &self->outer), 3);
        CHECK_EQ(self->outer, 0);
        CHECK_AWAIT(
            weft_with_token(self->fired, weft_on_worker(self->worker, weft_sleep(PATIENCE))),
            -ECANCELED);
    }
    weft_token_release(self->fired);
    WEFT_RETURN();
}

Test(on_worker, is_cancelled_as_any_await_is_and_runs_to_its_end)
{
    RUN(cancel_visits(), .workers = 2);
    RUN(weft_on_every_worker(cancel_visits()), .workers = 2);
}

WEFT_ASYNC(void, name_bad_workers, (), (WEFT_SCOPE(void) scope; atomic_int ran; int status;))
{
    WEFT_BEGIN;
    self->ran = 0;
    WEFT_SCOPE_OPEN(self->scope);
    CHECK_AWAIT(weft_on_worker(-1, give(1)), -EINVAL);
    CHECK_AWAIT(weft_on_worker(5000, give(1), &self->status), -EINVAL);
    CHECK_EQ(self->status, -EINVAL);
    CHECK_EQ(weft_scope_spawn_to(self->scope, 5000, count_once(&self->ran)), -EINVAL);
    CHECK_EQ(weft_worker_retire(weft_runtime_current(), 1), 0);
    WEFT_AWAIT(weft_on_worker(1, count_once(&self->ran), &self->status));
    CHECK_EQ(self->status, -ESRCH);
    CHECK_EQ(weft_scope_spawn_to(self->scope, 1, count_once(&self->ran)), -ESRCH);
    CHECK_AWAIT(weft_scope_join(self->scope), 0);
    CHECK_EQ(self->ran, 0);
    WEFT_RETURN();
}

Test(on_worker, refuses_a_worker_that_is_out_of_range_or_retired)
{
    RUN(name_bad_workers(), .workers = 2);
}

WEFT_ASYNC(int, huge_on_worker, (), (char data[1 << 20];))
{
    WEFT_BEGIN;
    WEFT_RETURN(1);
}

WEFT_ASYNC(int, be_abandoned, (), ())
{
    WEFT_BEGIN;
    test_memory.refuse = true;
    WEFT_TRY(huge_on_worker());
    WEFT_RETURN(1);
}

WEFT_ASYNC(void, lack_memory, (), (int status;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_shield(weft_on_worker(0, be_abandoned()), &self->status), 0);
    CHECK_EQ(self->status, -ENOMEM);
    CHECK_AWAIT(weft_on_worker(0, huge_on_worker()), -ENOMEM);
    test_memory.refuse = false;
    WEFT_RETURN();
}

Test(on_worker, passes_abandonment_on_and_reports_a_call_that_cannot_start)
{
    RUN(lack_memory(), .workers = 1);
}

WEFT_ASYNC(void, spawn_to_each, (), (WEFT_SCOPE(int) scope; int worker, found;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope, .limit = 1);
    for (int worker = 2; worker >= 0; worker--)
        CHECK_EQ(weft_scope_spawn_to(self->scope, worker, give_worker_number(), .name = "x"), 0);
    for (self->worker = 2; self->worker >= 0; self->worker--) {
        CHECK_AWAIT(weft_scope_next(self->scope, &self->found), 0);
        CHECK_EQ(self->found, self->worker);
    }
    WEFT_RETURN();
}

Test(on_worker, a_scope_child_runs_on_its_worker_even_after_waiting_its_turn)
{
    RUN(spawn_to_each(), .workers = 3);
}
