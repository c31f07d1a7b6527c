/* Small async functions that many tests use. */
#pragma once

#include "support/harness.h"

WEFT_ASYNC_DECLARE(int, give, ((int, value)));
WEFT_ASYNC_DECLARE(int, give_later, ((int, value), (weft_time, delay)));
WEFT_ASYNC_DECLARE(int, give_worker_number, ());
WEFT_ASYNC_DECLARE(void, count_once, ((atomic_int *, counter)));

/* Counts in `started` unless that is NULL, and waits until it is cancelled. Gives the error. */
WEFT_ASYNC_DECLARE(int, wait_for_cancel, ((atomic_int *, started)));

/* Never waits, and gives the cancellation error. */
WEFT_ASYNC_DECLARE(int, yield_until_cancelled, ());

/* The first counts in `started` and holds its worker. The second lets others run. */
WEFT_ASYNC_DECLARE(void, spin_until,
                   ((atomic_int *, started), (atomic_int *, counter), (int, goal)));
WEFT_ASYNC_DECLARE(int, wait_until, ((atomic_int *, counter), (int, goal)));

/* Holds a blocking thread until `*released` is set. */
WEFT_BLOCKING_DECLARE(void, held_job, ((atomic_int *, released)));

/* A `drop_result` for int results, which adds each to `dropped_sum`. */
void drop_int(void *result);
extern atomic_int dropped_sum;
