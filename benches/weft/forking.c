/* The fork-join workloads. */
#include "workload.h"

WEFT_ASYNC(uint64_t, fib, ((uint64_t, n)), (uint64_t in_place, forked;))
{
    WEFT_BEGIN;
    if (self->n < 2)
        WEFT_RETURN(self->n);
    WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(&self->in_place, fib(self->n - 2)),
                              WEFT_BRANCH(&self->forked, fib(self->n - 1))));
    WEFT_RETURN(self->in_place + self->forked);
}

WORKLOAD(run_fib, fib(run->count))

/* Adds up `nodes` siblings of `leaves` leaves each. Halving the range gives each its own fork. */
WEFT_ASYNC(uint64_t, skynet, ((uint64_t, first), (uint64_t, nodes), (uint64_t, leaves)),
           (uint64_t low, high;))
{
    WEFT_BEGIN;
    if (self->nodes == 1) {
        if (self->leaves == 1)
            WEFT_RETURN(self->first);
        self->nodes = 10;
        self->leaves /= 10;
    }
    WEFT_AWAIT(weft_fork_join(
        WEFT_BRANCH(&self->low, skynet(self->first, self->nodes / 2, self->leaves)),
        WEFT_BRANCH(&self->high, skynet(self->first + self->nodes / 2 * self->leaves,
                                        self->nodes - self->nodes / 2, self->leaves))));
    WEFT_RETURN(self->low + self->high);
}

WORKLOAD(run_skynet, skynet(0, 1, run->count))
