/* Listeners and UDP sockets, on which any number of tasks may wait at once. */
#include "io/conformance/input.h"

enum {
    WAITERS = 64
};

struct crowd {
    struct input input;
    pending tasks[WAITERS];
};

WEFT_ASYNC(void, gather, ((struct crowd *, crowd), (enum input_call, call)), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_input(&self->crowd->input, self->call));
    for (int i = 0; i < WAITERS; i++)
        START_ON(i % 2, take(&self->crowd->input), &self->crowd->tasks[i]);
    WEFT_RETURN();
}

/* A task that is pinned to a worker starts after those that were pinned there before it. */
WEFT_ASYNC(void, settle_both_workers, (), (WEFT_HANDLE(void) other;))
{
    WEFT_BEGIN;
    START_ON(1, settle(), &self->other);
    CHECK_AWAIT(weft_join(&self->other, NULL), 0);
    WEFT_AWAIT(settle());
    WEFT_RETURN();
}

WEFT_ASYNC(void, gives_each_of_a_burst_to_one_waiter, ((enum input_call, call)),
           (struct crowd crowd; uint64_t seen; int i; ssize_t number;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(gather(&self->crowd, self->call));
    WEFT_AWAIT(settle_both_workers());
    for (self->i = 0; self->i < WAITERS; self->i++)
        WEFT_AWAIT(feed(&self->crowd.input, self->i));
    for (self->i = 0, self->seen = 0; self->i < WAITERS; self->i++) {
        WEFT_AWAIT(self->number, result_of(&self->crowd.tasks[self->i]));
        CHECK(self->number >= 0 && self->number < WAITERS);
        self->seen |= (uint64_t)1 << self->number;
    }
    CHECK(self->seen == UINT64_MAX);
    WEFT_RETURN();
}
FOR_SHARED_INPUTS(gives_each_of_a_burst_to_one_waiter)

WEFT_ASYNC(void, cancels_every_waiter_on_a_close, ((enum input_call, call)),
           (struct crowd crowd; int i;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(gather(&self->crowd, self->call));
    WEFT_AWAIT(settle_both_workers());
    CHECK_EQ(weft_io_close(self->crowd.input.io), 0);
    for (self->i = 0; self->i < WAITERS; self->i++)
        CHECK_RESULT(&self->crowd.tasks[self->i], -ECANCELED);
    WEFT_RETURN();
}
FOR_SHARED_INPUTS(cancels_every_waiter_on_a_close)

/* A driver that wakes one waiter for an event must wake another if that one leaves instead. */
WEFT_ASYNC(void, passes_input_on_when_the_woken_waiter_is_cancelled, ((enum input_call, call)),
           (struct input input; pending tasks[2]; int round, leaver, turn; ssize_t result;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_input(&self->input, self->call));
    for (self->round = 0; self->round < 96; self->round++) {
        START_ON(self->round % 2, take(&self->input), &self->tasks[0]);
        START_ON(self->round / 2 % 2, take(&self->input), &self->tasks[1]);
        WEFT_AWAIT(settle());
        WEFT_AWAIT(feed(&self->input, self->round));
        for (self->turn = 0; self->turn < self->round / 8 % 3; self->turn++)
            WEFT_AWAIT(weft_yield());
        self->leaver = self->round / 4 % 2;
        weft_cancel(self->tasks[self->leaver]);
        WEFT_AWAIT(self->result, result_of(&self->tasks[self->leaver]));
        if (self->result == -ECANCELED) {
            CHECK_RESULT(&self->tasks[!self->leaver], self->round);
        } else {
            CHECK_EQ(self->result, self->round);
            weft_cancel(self->tasks[!self->leaver]);
            CHECK_RESULT(&self->tasks[!self->leaver], -ECANCELED);
        }
    }
    WEFT_RETURN();
}
FOR_SHARED_INPUTS(passes_input_on_when_the_woken_waiter_is_cancelled)

/* The waiters have worker 1 to themselves, and make no other call, so its polls are all theirs. */
WEFT_ASYNC(ssize_t, count_input, ((struct input *, input), (atomic_int *, count)),
           (weft_socket peer;))
{
    WEFT_BEGIN;
    for (;; ++*self->count) {
        if (self->input->call == INPUT_ACCEPT)
            WEFT_TRY(weft_accept((weft_socket){self->input->io}, &self->peer));
        else
            WEFT_TRY(take(self->input));
    }
}

static uint64_t polls_of_waiters(void)
{
    weft_worker_metrics metrics;

    CHECK_EQ(weft_metrics_of_worker(weft_runtime_current(), 1, &metrics), 0);
    return metrics.polls;
}

WEFT_ASYNC(void, count_polls, ((enum input_call, call)),
           (struct crowd crowd; atomic_int count; uint64_t polls; int i;))
{
    enum {
        EVENTS = 100
    };

    WEFT_BEGIN;
    WEFT_AWAIT(open_input(&self->crowd.input, self->call));
    self->count = 0;
    for (int i = 0; i < WAITERS; i++)
        START_ON(1, count_input(&self->crowd.input, &self->count), &self->crowd.tasks[i]);
    WEFT_AWAIT(settle_both_workers());
    self->polls = polls_of_waiters();
    for (self->i = 0; self->i < EVENTS; self->i++) {
        WEFT_AWAIT(feed(&self->crowd.input, 0));
        while (self->count <= self->i)
            WEFT_AWAIT(settle());
    }
    /* The allowance is for a task that uses up its time slice, and so is polled once more. */
    CHECK_AT_MOST(polls_of_waiters() - self->polls, EVENTS + EVENTS / 4);
    CHECK_EQ(weft_io_close(self->crowd.input.io), 0);
    for (self->i = 0; self->i < WAITERS; self->i++)
        WEFT_AWAIT(result_of(&self->crowd.tasks[self->i]));
    CHECK_EQ(self->count, EVENTS);
    WEFT_RETURN();
}

/* A rescue may wake every waiter, to find one that can move, and a busy machine causes rescues. */
WEFT_ASYNC(void, polls_one_waiter_for_each_event, ((enum input_call, call)),
           (WEFT_HANDLE(void) task;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_spawn_to(foreign_runtime(), 0, count_polls(self->call), &self->task), 0);
    CHECK_AWAIT(weft_join(&self->task, NULL), 0);
    WEFT_RETURN();
}
FOR_SHARED_INPUTS(polls_one_waiter_for_each_event)
