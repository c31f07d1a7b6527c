/* Uses a timer and the blocking pool on the way to an answer. */
#include "sum.h"

WEFT_BLOCKING_DEFINE(long, twice, ((long, number)))
{
    return 2 * number;
}

WEFT_ASYNC_DEFINE(void, pause_briefly, (), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(weft_sleep(WEFT_MS(1)));
    WEFT_RETURN();
}

WEFT_ASYNC_DEFINE(long, sum, ((char, small), (long, large)), (long doubled;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(pause_briefly());
    WEFT_TRY(weft_offload(twice(self->small + self->large), &self->doubled));
    WEFT_RETURN(self->doubled / 2);
}
