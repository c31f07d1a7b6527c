/* C's own rules hold in a translated function. */
#include "weft_cc/later.h"

#include <assert.h>
#include <string.h>

#define LARGER(a, b)                     \
    ({                                   \
        __typeof__(a) first = (a);       \
        __typeof__(b) second = (b);      \
        first > second ? first : second; \
    })

struct pair {
    const int left;
    int right[2];
};

static async struct pair pair_later(int left)
{
    struct pair pair = {left, {await(later(left + 1)), left + 2}};

    await(later(0));
    return pair;
}

ASYNC_TEST(language, operators_keep_their_order)
{
    CHECK_EQ(step('a', 0) && await(step_later('x', 1)), 0);
    CHECK_EQ(await(step_later('b', 2)) || await(step_later('x', 1)), 1);
    CHECK_EQ(step('c', 1) && await(step_later('d', 5)) && step('e', 7), 1);
    CHECK_EQ((step('f', 1), await(step_later('g', 2)), step('h', 3)), 3);
    CHECK_EQ(step('i', 0) ? await(step_later('x', 1)) : await(step_later('j', 2)), 2);
    CHECK_EQ(step('k', 4) ?: await(step_later('x', 1)), 4);
    CHECK_EQ(await(step_later('l', 0)) ?: await(step_later('m', 6)), 6);
    CHECK_EQ(await(step_later('o', await(step_later('n', 1)) + 1)), 2);
    CHECK_STEPS("abcdefghijklmno");
}

ASYNC_TEST(language, unevaluated_awaits_never_run)
{
    __typeof__(await(step_later('x', 0))) size = sizeof(await(step_later('x', 0)));

    CHECK_EQ(_Generic(size, int
                      : await(step_later('a', 1)), default
                      : await(step_later('x', 2))),
             1);
    CHECK_EQ(__builtin_choose_expr(0, await(step_later('x', 1)), await(step_later('b', 2))), 2);
    assert(await(step_later('c', size)) == sizeof(int));
    CHECK_STEPS("abc");
}

ASYNC_TEST(language, a_conditional_converts_its_arms)
{
    int one = await(later(1));

    CHECK((one ? await(later(-1)) : 1U) > 0);
    CHECK((one ? await(later(3)) : 0.5) / 2 == 1.5);
    CHECK((one ? NULL : await(text_later("x"))) == NULL);
    CHECK_EQ((one ? await(pair_later(4)) : (struct pair){0}).right[1], 6);
}

ASYNC_TEST(language, declarations_of_every_shape_survive)
{
    enum {
        THREE = 3
    } three = THREE;
    typedef struct point {
        int x, y;
    } point;
    const point corner = {.y = await(later(2)), .x = 1}, *where = &corner;
    struct {
        unsigned bits : 3;
    } flags = {5};
    char text[] = "text", copy[sizeof text] = "";
    int (*function)(char, int) = step, grid[THREE][2] = {[1 ... 2] = {7, 8}};
    _Alignas(64) char aligned = 'a';
    register long quick = 9;
    __auto_type deduced = 2.5F;
    static int calls;
    struct link {
        struct link *next;
        size_t size;
    } ring = {&ring, (size_t)await(later(sizeof ring))};

    calls++;
    await(later(0));
    memcpy(copy, text, sizeof text);
    CHECK(three == 3 && where->x == 1 && corner.y == 2 && flags.bits == 5 && calls == 1);
    CHECK(strcmp(copy, "text") == 0 && function == step && grid[2][1] == 8 && grid[0][0] == 0);
    CHECK((uintptr_t)&aligned % 64 == 0 && aligned == 'a' && quick == 9 && deduced == 2.5F);
    CHECK(ring.next == &ring && ring.size == sizeof ring);
    CHECK_EQ(strcmp(__func__, "declarations_of_every_shape_survive"), 0);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
#pragma GCC diagnostic ignored "-Wvla"
ASYNC_TEST(language, names_may_be_hidden_or_made_by_macros)
{
    int value = 1, self = 2;
    int thread = 3, extension = 4;

    {
        long value = await(later(10));
        await(later(0));
        CHECK_EQ(value + self, 12);
    }
    CHECK_EQ(thread + extension, 7);
    CHECK_EQ(LARGER(await(later(value)), LARGER(await(later(7)), await(later(self)))), 7);
}

ASYNC_TEST(language, a_variable_length_array_may_stand_between_awaits)
{
    int length = 5;

    await(later(0));
    {
        char array[length++];
        CHECK_EQ(sizeof array, 5);
    }
    await(later(0));
    CHECK_EQ(sizeof(char[length]), 6);
}

ASYNC_TEST(language, a_bound_reads_variables_through_macros_and_calls)
{
    int length = 5, item_sizeof = 2;

    await(later(0));
    CHECK_EQ(sizeof(char[LARGER(length, 3)]), 5);
    CHECK_EQ(sizeof(char[item_sizeof * length]), 10);
}

ASYNC_TEST(language, a_tag_or_a_member_may_be_named_like_a_variable)
{
    int right = 1, pair = 2, numbers[] = {3, 4, 5, 6, 7};
    const void *some = &(struct pair){.left = 1};

    await(later(0));
    CHECK_EQ(numbers[offsetof(struct pair, right)] + right, 8);
    CHECK_EQ(numbers[((const struct pair *)some)->left] + pair, 6);
}
#pragma GCC diagnostic pop

static async int read_later(const int *number)
{
    await(later(0));
    return *number;
}

ASYNC_TEST(language, compound_literals_last_as_long_as_their_block)
{
    int *kept = (int[]){1, 2, 3};

    CHECK_EQ(await(read_later(&(int){4})), 4);
    CHECK_EQ(await(weft_timeout(PATIENCE, read_later((int[]){5, kept[0]} + 1))), 1);
    CHECK_EQ(kept[2], 3);
}

ASYNC_TEST(language, loops_may_await_in_every_clause)
{
    int turns = 0;

    for (int i = await(step_later('i', 0)); await(step_later('c', i < 2));
         i += await(step_later('s', 1))) {
        if (i == 0)
            continue;
        step('b', 0);
    }
    CHECK_STEPS("icscbsc");
    do {
        if (turns++ == 0)
            continue;
        step('b', 0);
    } while (await(step_later('c', turns < 2)));
    CHECK_STEPS("cbc");
    switch (await(later(turns))) {
    case 2:
        await(step_later('a', 0));
        /* Falls through. */
    case 3:
        step('b', 0);
        break;
    default:
        step('x', 0);
    }
    CHECK_STEPS("ab");
}

static async int leave_by(int way)
{
    int result = 1;

    defer {
        result = step('z', 0);
    }
    for (int i = 0; i < 2; i++) {
        defer {
            await(step_later('1' + i, 0));
        }
        {
            defer {
                step('d', 0);
            }
            if (way == 'b')
                break;
            if (way == 'c')
                continue;
            if (way == 'g')
                goto out;
            if (way == 'r')
                return result;
            try(await(later(way == 't' ? -EIO : 0)));
        }
        step('e', 0);
    }
    step('f', 0);
out:
    return result + 1;
}

ASYNC_TEST(language, defers_run_on_every_way_out_of_their_block)
{
    CHECK_EQ(await(leave_by(0)), 2);
    CHECK_STEPS("de1de2fz");
    CHECK_EQ(await(leave_by('b')), 2);
    CHECK_STEPS("d1fz");
    CHECK_EQ(await(leave_by('c')), 2);
    CHECK_STEPS("d1d2fz");
    CHECK_EQ(await(leave_by('g')), 2);
    CHECK_STEPS("d1z");
    CHECK_EQ(await(leave_by('r')), 1);
    CHECK_STEPS("d1z");
    CHECK_EQ(await(leave_by('t')), -EIO);
    CHECK_STEPS("d1z");
}

ASYNC_TEST(language, a_variable_set_under_a_defer_earns_no_warning)
{
    int value;

    {
        defer {
            step('a', 0);
        }
        value = await(later(1));
    }
    CHECK_EQ(value, 1);
    CHECK_STEPS("a");
}

static void step_at(const char *letter)
{
    step(*letter, 0);
}

ASYNC_TEST(language, a_cleanup_variable_may_follow_a_defer_that_awaits)
{
    {
        defer {
            await(step_later('c', 0));
        }
        __attribute__((cleanup(step_at))) char letter = 'a';

        step_at(&letter);
        letter = 'b';
    }
    CHECK_STEPS("abc");
}

ASYNC_TEST(language, a_defer_may_have_defers)
{
    for (;;) {
        defer {
            for (int i = 0; i < 2; i++) {
                defer {
                    await(step_later('b', 0));
                }
                if (step('a', i == 0))
                    continue;
            }
        }
        break;
    }
    CHECK_STEPS("abab");
}

/* glibc's socket functions take their addresses so. */
typedef union __attribute__((transparent_union)) {
    int *number;
    unsigned *other;
} either;

static int read_either(either pointer, int more)
{
    return *pointer.number + more;
}

ASYNC_TEST(language, a_pointer_may_pass_as_a_transparent_union)
{
    int number = 1;

    CHECK_EQ(read_either(&number, await(later(2))), 3);
    CHECK_EQ(read_either((int *)&(int){4}, await(later(2))), 6);
}

typedef int triple[3];

static async int sum_later(triple numbers, int scale(char, int), int rows[][2])
{
    await(later(0));
    return scale('s', numbers[0] + numbers[2] + rows[1][1]);
}

ASYNC_TEST(language, parameters_are_adjusted_as_in_a_call)
{
    CHECK_EQ(await(sum_later((triple){1, 2, 3}, step, (int[][2]){{0, 0}, {0, 5}})), 9);
    CHECK_STEPS("s");
}

ASYNC_TEST(language, nested_blocks_may_stand_before_a_missing_middle_operand)
{
    int chosen = ({
        step('a', ({
                 int none = 0;
                 none;
             }));
        ({
            int none = 0;
            none;
        });
    })
                     ?: await(later(7));

    CHECK_EQ(chosen, 7);
    CHECK_STEPS("a");
}
