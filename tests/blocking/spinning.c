/* When a pool's thread spins. */
#include "blocking/spinning.h"

#include <criterion/criterion.h>

static weft_time after_many_waits(weft_time mean, weft_time each)
{
    for (int i = 0; i < 16; i++)
        mean = weft__mean_wait_after(mean, each);
    return mean;
}

Test(spinning, only_a_stream_of_close_calls_is_waited_for_awake)
{
    cr_assert_eq(weft__thread_pool_spin_time(WEFT__FIRST_MEAN_WAIT), 0);
    for (weft_time gap = WEFT_US(1); gap < WEFT_SECONDS(100); gap *= 2) {
        weft_time after_a_pause = after_many_waits(0, WEFT_SECONDS(3600));
        weft_time spin = weft__thread_pool_spin_time(after_many_waits(after_a_pause, gap));

        cr_assert_leq(spin, WEFT__LONGEST_POOL_SPIN);
        cr_assert(gap < WEFT__LONGEST_POOL_SPIN ? spin > gap : spin == 0);
    }
}
