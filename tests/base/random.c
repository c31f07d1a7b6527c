/* The scheduler's random numbers. */
#include "base/random.h"

#include <criterion/criterion.h>

Test(random, bounded_numbers_cover_their_range_evenly)
{
    struct weft__random random;
    unsigned counts[7] = {0}, highest = 0;

    weft__random_seed(&random, 0);
    for (int i = 0; i < 70000; i++) {
        unsigned number = weft__random_below(&random, 7);

        highest = number > highest ? number : highest;
        counts[number % 7]++;
    }
    cr_assert_eq(highest, 6);
    for (int i = 0; i < 7; i++)
        cr_assert(counts[i] > 9500 && counts[i] < 10500);
    cr_assert_eq(weft__random_below(&random, 0), 0);
}

Test(random, the_seed_decides_the_sequence)
{
    struct weft__random a, b;

    weft__random_seed(&a, 1);
    weft__random_seed(&b, 1);
    cr_assert_eq(weft__random_next(&a), weft__random_next(&b));
    weft__random_seed(&a, 1);
    weft__random_seed(&b, 2);
    cr_assert_neq(weft__random_next(&a), weft__random_next(&b));
}
