/* The order and the bound of a quarantine. tests/sanitizers shows what checkers gain by it. */
#include "base/memory/quarantine.h"

#include <criterion/criterion.h>

enum {
    SIZE = 1024 * 1024,
    CAPACITY = 4
};

Test(quarantine, is_bounded_in_blocks_and_in_bytes)
{
    cr_assert_eq(weft__quarantine_capacity(16), 1024);
    cr_assert_eq(weft__quarantine_capacity(SIZE), CAPACITY);
}

Test(quarantine, once_full_gives_the_oldest_for_each_newcomer)
{
    struct weft__quarantine quarantine = {0};
    struct weft__link links[3 * CAPACITY];

    for (int i = 0; i < 3 * CAPACITY; i++)
        cr_assert_eq(weft__quarantine_swap(&quarantine, &links[i], SIZE),
                     i < CAPACITY ? NULL : &links[i - CAPACITY]);
}

Test(quarantine, closing_gives_up_every_block_and_keeps_no_later_one)
{
    struct weft__quarantine quarantine = {0};
    struct weft__link first, second, late;

    cr_assert_null(weft__quarantine_swap(&quarantine, &first, SIZE));
    cr_assert_null(weft__quarantine_swap(&quarantine, &second, SIZE));
    cr_assert_eq(weft__quarantine_close(&quarantine), &first);
    cr_assert(first.next == &second && !second.next);
    cr_assert_eq(weft__quarantine_swap(&quarantine, &late, SIZE), &late);
    cr_assert_null(weft__quarantine_close(&quarantine));
}
