/* Random numbers outside a test runtime. */
#include "support/harness.h"

Test(random, numbers_below_a_bound_are_even_however_large_it_is)
{
    const uint64_t third = UINT64_MAX / 3;
    int low = 0;

    cr_assert(weft_random_below(0) == 0 && weft_random_below(1) == 0);
    /* A plain remainder would put two thirds in the lower half. The bounds are 12 deviations wide.
     */
    for (int i = 0; i < 10000; i++) {
        uint64_t drawn = weft_random_below(2 * third);

        cr_assert_lt(drawn, 2 * third);
        low += drawn < third;
    }
    cr_assert(low > 4400 && low < 5600, "%d", low);
}
