/* The rules that every call which waits for input keeps. */
#include "io/conformance/input.h"

WEFT_ASYNC(void, waits_until_input_comes, ((enum input_call, call)),
           (struct input input; pending task; int round;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_input(&self->input, self->call));
    for (self->round = 0; self->round < 3; self->round++) {
        START(take(&self->input), &self->task);
        CHECK(!weft_is_finished(self->task));
        WEFT_AWAIT(feed(&self->input, self->round));
        CHECK_RESULT(&self->task, self->round);
    }
    WEFT_RETURN();
}
FOR_ALL_INPUTS(waits_until_input_comes)

WEFT_ASYNC(void, follows_its_task_from_worker_to_worker, ((enum input_call, call)),
           (struct input input; pending task; int round;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_input(&self->input, self->call));
    /* Runs of each length up to 20 on one worker, in case a driver moves a handle only late. */
    for (self->round = 0; self->round < 210; self->round++) {
        int run = 0;

        while (run * (run + 1) / 2 <= self->round)
            run++;
        START_ON(run % 2, take(&self->input), &self->task);
        if (self->round % 3 != 0)
            WEFT_AWAIT(settle());
        WEFT_AWAIT(feed(&self->input, self->round));
        CHECK_RESULT(&self->task, self->round);
    }
    WEFT_RETURN();
}
FOR_ALL_INPUTS(follows_its_task_from_worker_to_worker)

WEFT_ASYNC(void, is_cancelled_by_a_close_on_any_worker, ((enum input_call, call)),
           (struct input input; pending task, closer; int worker;))
{
    WEFT_BEGIN;
    for (self->worker = 0; self->worker < 2; self->worker++) {
        WEFT_AWAIT(open_input(&self->input, self->call));
        START(take(&self->input), &self->task);
        START_ON(self->worker, close_handle(self->input.io), &self->closer);
        CHECK_RESULT(&self->closer, 0);
        CHECK_RESULT(&self->task, -ECANCELED);
    }
    WEFT_RETURN();
}
FOR_ALL_INPUTS(is_cancelled_by_a_close_on_any_worker)

WEFT_ASYNC(void, ends_when_a_close_races_with_its_start, ((enum input_call, call)),
           (struct input input; pending task; int round, turn; ssize_t result;))
{
    WEFT_BEGIN;
    for (self->round = 0; self->round < 40; self->round++) {
        WEFT_AWAIT(open_input(&self->input, self->call));
        START_ON(self->round % 2, take(&self->input), &self->task);
        for (self->turn = 0; self->turn < self->round / 2; self->turn++)
            WEFT_AWAIT(weft_yield());
        CHECK_EQ(weft_io_close(self->input.io), 0);
        WEFT_AWAIT(self->result, result_of(&self->task));
        CHECK(self->result == -ECANCELED || self->result == -EBADF);
    }
    WEFT_RETURN();
}
FOR_ALL_INPUTS(ends_when_a_close_races_with_its_start)

WEFT_ASYNC(void, refuses_a_closed_handle_and_spares_its_successor, ((enum input_call, call)),
           (struct input closed, successor;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_input(&self->closed, self->call));
    CHECK_AWAIT(weft_timeout(WEFT_US(100), take(&self->closed)), -ETIMEDOUT);
    CHECK_EQ(weft_io_close(self->closed.io), 0);
    weft_io_close(self->closed.feeder);

    WEFT_AWAIT(open_input(&self->successor, self->call));
    WEFT_AWAIT(feed(&self->successor, 7));
    CHECK_AWAIT(take(&self->closed), -EBADF);
    CHECK_EQ(weft_io_close(self->closed.io), -EBADF);
    CHECK_AWAIT(take(&self->successor), 7);
    WEFT_RETURN();
}
FOR_ALL_INPUTS(refuses_a_closed_handle_and_spares_its_successor)

WEFT_ASYNC(void, refuses_another_runtime, ((enum input_call, call)),
           (struct input input; pending task;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_input(&self->input, self->call));
    WEFT_AWAIT(feed(&self->input, 7));
    CHECK_EQ(weft_runtime_spawn(foreign_runtime(), take(&self->input), &self->task), 0);
    CHECK_RESULT(&self->task, -EXDEV);
    CHECK_AWAIT(take(&self->input), 7);
    WEFT_RETURN();
}
FOR_ALL_INPUTS(refuses_another_runtime)

WEFT_ASYNC(void, refuses_a_second_reader, ((enum input_call, call)),
           (struct input input; pending first, second;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_input(&self->input, self->call));
    START(take(&self->input), &self->first);
    CHECK_AWAIT(take(&self->input), -EBUSY);
    START_ON(1, take(&self->input), &self->second);
    CHECK_RESULT(&self->second, -EBUSY);
    WEFT_AWAIT(feed(&self->input, 7));
    CHECK_RESULT(&self->first, 7);
    WEFT_RETURN();
}
FOR_EXCLUSIVE_INPUTS(refuses_a_second_reader)

WEFT_ASYNC(void, has_no_effect_when_cancelled, ((enum input_call, call)),
           (struct input input; pending task;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_input(&self->input, self->call));
    START(take(&self->input), &self->task);
    weft_cancel(self->task);
    CHECK_RESULT(&self->task, -ECANCELED);
    CHECK_AWAIT(weft_timeout(WEFT_MS(1), take(&self->input)), -ETIMEDOUT);
    WEFT_AWAIT(feed(&self->input, 7));
    WEFT_AWAIT(settle());
    CHECK_AWAIT(take(&self->input), 7);
    WEFT_RETURN();
}
FOR_ALL_INPUTS(has_no_effect_when_cancelled)

WEFT_ASYNC(void, takes_nothing_in_a_task_that_is_cancelled_already, ((enum input_call, call)),
           (struct input input; weft_token * token;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_input(&self->input, self->call));
    WEFT_AWAIT(feed(&self->input, 7));
    CHECK_AWAIT(weft_io_ready(self->input.io, WEFT_READABLE), WEFT_READABLE);
    CHECK_EQ(weft_token_create(&self->token, NULL), 0);
    weft_token_cancel(self->token);
    CHECK_AWAIT(weft_with_token(self->token, take(&self->input)), -ECANCELED);
    weft_token_release(self->token);
    CHECK_AWAIT(take(&self->input), 7);
    WEFT_RETURN();
}
FOR_ALL_INPUTS(takes_nothing_in_a_task_that_is_cancelled_already)

WEFT_ASYNC(void, loses_nothing_when_a_cancellation_races_with_input, ((enum input_call, call)),
           (struct input input; pending task; int round, turn; ssize_t result;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_input(&self->input, self->call));
    for (self->round = 0; self->round < 200; self->round++) {
        START_ON(self->round % 2, take(&self->input), &self->task);
        for (self->turn = 0; self->turn < self->round % 5; self->turn++)
            WEFT_AWAIT(weft_yield());
        if (self->round % 3 == 0)
            weft_cancel(self->task);
        WEFT_AWAIT(feed(&self->input, self->round));
        weft_cancel(self->task);
        WEFT_AWAIT(self->result, result_of(&self->task));
        if (self->result == -ECANCELED)
            WEFT_AWAIT(self->result, take(&self->input));
        CHECK_EQ(self->result, self->round);
    }
    CHECK_AWAIT(weft_timeout(0, take(&self->input)), -ETIMEDOUT);
    WEFT_RETURN();
}
FOR_ALL_INPUTS(loses_nothing_when_a_cancellation_races_with_input)

/* The rounds cover each pair of the worker that last waited and the one that now asks. */
WEFT_ASYNC(void, takes_what_is_ready_under_a_zero_time_out, ((enum input_call, call)),
           (struct input input; pending task; int round;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_input(&self->input, self->call));
    for (self->round = 0; self->round < 40; self->round++) {
        START_ON(self->round % 2,
                 weft_timeout(self->round & 4 ? WEFT_US(200) : 0, take(&self->input)), &self->task);
        CHECK_RESULT(&self->task, -ETIMEDOUT);
        WEFT_AWAIT(feed(&self->input, self->round));
        CHECK_AWAIT(weft_io_ready(self->input.io, WEFT_READABLE), WEFT_READABLE);
        START_ON(self->round / 2 % 2, weft_timeout(0, take(&self->input)), &self->task);
        CHECK_RESULT(&self->task, self->round);
    }
    WEFT_RETURN();
}
FOR_ALL_INPUTS(takes_what_is_ready_under_a_zero_time_out)

WEFT_ASYNC(void, is_readable_exactly_while_input_waits, ((enum input_call, call)),
           (struct input input; int round;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_input(&self->input, self->call));
    for (self->round = 0; self->round < 20; self->round++) {
        CHECK_AWAIT(weft_timeout(0, weft_io_ready(self->input.io, WEFT_READABLE)), -ETIMEDOUT);
        WEFT_AWAIT(feed(&self->input, self->round));
        CHECK_AWAIT(weft_io_ready(self->input.io, WEFT_READABLE), WEFT_READABLE);
        CHECK_AWAIT(weft_timeout(0, weft_io_ready(self->input.io, WEFT_READABLE)), WEFT_READABLE);
        CHECK_AWAIT(take(&self->input), self->round);
    }
    WEFT_RETURN();
}
FOR_ALL_INPUTS(is_readable_exactly_while_input_waits)
