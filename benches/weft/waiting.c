/* The workloads that yield, sleep and time out. */
#include "workload.h"

#include <stdlib.h>

enum {
    YIELDERS = 100,
    TICKERS = 500
};

WEFT_ASYNC(uint64_t, yield_often, ((uint64_t, turns)), (uint64_t done;))
{
    WEFT_BEGIN;
    for (self->done = 0; self->done < self->turns; self->done++)
        MUST_AWAIT(weft_yield());
    WEFT_RETURN(self->done);
}

WEFT_ASYNC(uint64_t, yield_in_time, ((uint64_t, turns)), (uint64_t turn, done; int status;))
{
    WEFT_BEGIN;
    for (self->done = self->turn = 0; self->turn < self->turns; self->turn++) {
        WEFT_AWAIT(self->status, weft_timeout(WEFT_SECONDS(10), weft_yield()));
        self->done += self->status == 0;
    }
    WEFT_RETURN(self->done);
}

WEFT_ASYNC(uint64_t, run_yielders, ((uint64_t, count), (bool, is_timed)),
           (number_task tasks[YIELDERS]; uint64_t sum;))
{
    WEFT_BEGIN;
    for (int i = 0; i < YIELDERS; i++)
        must(self->is_timed ? weft_spawn(yield_in_time(self->count / YIELDERS), &self->tasks[i])
                            : weft_spawn(yield_often(self->count / YIELDERS), &self->tasks[i]));
    WEFT_AWAIT(self->sum, add_results(self->tasks, YIELDERS));
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_yield, run_yielders(run->count, false))
WORKLOAD(run_timeout, run_yielders(run->count, true))

WEFT_ASYNC(uint64_t, sleep_by_number, ((uint64_t, number)), ())
{
    WEFT_BEGIN;
    MUST_AWAIT(weft_sleep(WEFT_MS(1 + (int)(self->number % 50))));
    WEFT_RETURN(self->number);
}

WEFT_ASYNC(uint64_t, run_sleepers, ((uint64_t, count)), (number_task * tasks; uint64_t sum;))
{
    WEFT_BEGIN;
    self->tasks = must_allocate(self->count, sizeof(number_task));
    for (uint64_t i = 0; i < self->count; i++)
        must(weft_spawn(sleep_by_number(i), &self->tasks[i]));
    WEFT_AWAIT(self->sum, add_results(self->tasks, self->count));
    free(self->tasks);
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_timers, run_sleepers(run->count))

WEFT_ASYNC(uint64_t, sleep_repeatedly, ((uint64_t, count)), (uint64_t slept;))
{
    WEFT_BEGIN;
    for (self->slept = 0; self->slept < self->count; self->slept++)
        MUST_AWAIT(weft_sleep(WEFT_MS(1)));
    WEFT_RETURN(self->slept);
}

WORKLOAD(run_sleep, sleep_repeatedly(run->count))

WEFT_ASYNC(uint64_t, tick, ((uint64_t, next), (uint64_t, end)), (uint64_t sum;))
{
    WEFT_BEGIN;
    for (self->sum = 0; self->next < self->end; self->next += TICKERS) {
        MUST_AWAIT(weft_sleep(WEFT_MS(1 + (int)(self->next % 3))));
        self->sum += work(self->next, 20);
    }
    WEFT_RETURN(self->sum);
}

CROWD_WORKLOAD(run_ticks, TICKERS, tick)
