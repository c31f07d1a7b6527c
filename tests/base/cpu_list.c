/* The parser of CPU lists. */
#include "base/cpu_list.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <string.h>

static struct weft__cpu_list list;

static int parse(const char *text)
{
    return weft__cpu_list_parse(&list, text, strlen(text));
}

Test(cpu_list, holds_ranges_and_single_numbers_in_order)
{
    static const int expected[] = {0, 1, 2, 8, 63, 64, 65, 8191, -1};
    int id = -1;

    cr_assert_eq(parse("8,0-2,63-65,8191,1\n"), 0);
    cr_assert_eq(weft__cpu_list_count(&list), 8);
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        cr_assert_eq(id = weft__cpu_list_next(&list, id), expected[i]);
}

Test(cpu_list, an_empty_line_is_the_empty_set)
{
    cr_assert_eq(parse("\n"), 0);
    cr_assert_eq(weft__cpu_list_count(&list), 0);
    cr_assert_eq(weft__cpu_list_parse(&list, NULL, 0), 0);
}

Test(cpu_list, bad_syntax_leaves_it_empty)
{
    static const char *const bad[] = {
        "1,",
        ",1",
        "1,,2",
        "1-",
        "-1",
        "3-1",
        "1-2-3",
        "0,x",
        "1 2",
        "1\n2",
        "18446744073709551616",
    };

    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        cr_assert_eq(parse(bad[i]), -EINVAL, "accepted %s", bad[i]);
        cr_assert_eq(weft__cpu_list_count(&list), 0);
    }
}

Test(cpu_list, numbers_out_of_range_are_never_members)
{
    cr_assert_eq(parse("0-8192"), -ERANGE);
    weft__cpu_list_add(&list, -1);
    weft__cpu_list_add(&list, WEFT__CPU_LIMIT);
    cr_assert_eq(weft__cpu_list_count(&list), 0);
    cr_assert_not(weft__cpu_list_has(&list, -1));
    cr_assert_not(weft__cpu_list_has(&list, WEFT__CPU_LIMIT));
}

Test(cpu_list, stops_at_the_given_length)
{
    cr_assert_eq(weft__cpu_list_parse(&list, "0-19", 3), 0);
    cr_assert_eq(weft__cpu_list_count(&list), 2);
}
