/* The shared async functions. */
#include "support/tasks.h"

atomic_int dropped_sum;

void drop_int(void *result)
{
    dropped_sum += *(int *)result;
}

WEFT_ASYNC_DEFINE(int, give, ((int, value)), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(self->value);
}

WEFT_ASYNC_DEFINE(int, give_later, ((int, value), (weft_time, delay)), ())
{
    WEFT_BEGIN;
    WEFT_TRY(weft_sleep(self->delay));
    WEFT_RETURN(self->value);
}

WEFT_ASYNC_DEFINE(int, give_worker_number, (), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(weft_worker_number());
}

WEFT_ASYNC_DEFINE(void, count_once, ((atomic_int *, counter)), ())
{
    WEFT_BEGIN;
    ++*self->counter;
    WEFT_RETURN();
}

WEFT_ASYNC_DEFINE(int, wait_for_cancel, ((atomic_int *, started)), ())
{
    WEFT_BEGIN;
    if (self->started)
        ++*self->started;
    WEFT_TRY(weft_sleep(WEFT_FOREVER));
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, yield_until_cancelled, (), ())
{
    WEFT_BEGIN;
    for (;;)
        WEFT_TRY(weft_yield());
}

WEFT_ASYNC_DEFINE(void, spin_until, ((atomic_int *, started), (atomic_int *, counter), (int, goal)),
                  ())
{
    WEFT_BEGIN;
    ++*self->started;
    SPIN_UNTIL(*self->counter >= self->goal);
    WEFT_RETURN();
}

WEFT_ASYNC_DEFINE(int, wait_until, ((atomic_int *, counter), (int, goal)), ())
{
    WEFT_BEGIN;
    while (*self->counter < self->goal)
        WEFT_TRY(weft_sleep(WEFT_US(100)));
    WEFT_RETURN(0);
}

WEFT_BLOCKING_DEFINE(void, held_job, ((atomic_int *, released)))
{
    SPIN_UNTIL(*released);
}
