/* Calls as values in ordinary C, and mixed with the macro style. */
#include <weft/plain.h>

#include "support/tasks.h"

#include <string.h>

WEFT_ASYNC_POINTER(ssize_t, read_method, ((void *, state), (char *, data), (size_t, size)));
typedef WEFT_ANY_CALL(ssize_t) reading;

static async ssize_t read_letters(void *state, char *data, size_t size)
{
    try(await(weft_yield()));
    memset(data, *(char *)state, size);
    return (ssize_t)size;
}

WEFT_ASYNC(ssize_t, read_nothing, ((void *, state), (char *, data), (size_t, size)), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(0);
}

static const read_method readers[] = {WEFT_ASYNC_ADDRESS(read_method, read_nothing),
                                      WEFT_ASYNC_ADDRESS(read_method, read_letters)};

static async void read_in_every_way(void)
{
    char letter = 'a', data[8] = "";
    ssize_t first = -1, second = -1;

    for (int i = 0; i < 2; i++)
        CHECK_EQ(await(weft_timeout(PATIENCE, weft_invoke(readers[i], &letter, data, 3))), 3 * i);
    CHECK(strcmp(data, "aaa") == 0);

    reading later = weft_erase(reading, weft_invoke(readers[1], &letter, data + 3, 2));
    letter = 'b';
    CHECK_EQ(await(weft_join_all(WEFT_BRANCH(&first, later),
                                 WEFT_BRANCH(&second, weft_invoke(readers[0], NULL, NULL, 0)))),
             0);
    CHECK(first == 2 && second == 0 && strcmp(data, "aaabb") == 0);

    letter = 'c';
    {
        WEFT_SCOPE(void) scope;

        WEFT_SCOPE_OPEN(scope);
        CHECK_EQ(weft_scope_place(scope, later), 0);
    }
    CHECK(strcmp(data, "aaacc") == 0);
}

Test(plain, tables_and_erased_calls_hold_functions_of_both_styles_and_borrow_locals)
{
    RUN(read_in_every_way(), .workers = 2);
}

static async int spell(WEFT_GENERATOR(const char *) out, int *running)
{
    char word[8] = "";

    ++*running;
    defer {
        await(weft_yield());
        --*running;
    }
    for (int i = 0; i < 7; i++) {
        word[i] = (char)('a' + i);
        try(await(weft_generator_yield(out, word)));
    }
    return 0;
}

static async void take_prefixes(void)
{
    int running = 0;

    for (size_t wanted = 0; wanted < 10; wanted++) {
        WEFT_GENERATOR(const char *) words;
        const char *word;
        size_t taken = 0;

        CHECK_EQ(running, 0);
        WEFT_GENERATOR_OPEN(words, spell(words, &running));
        while (taken < wanted && await(weft_generator_next(words, &word)) > 0) {
            await(weft_yield());
            CHECK(++taken == strlen(word) && strncmp(word, "abcdefg", taken) == 0);
        }
        CHECK_EQ(taken, wanted < 7 ? wanted : 7);
    }
    CHECK_EQ(running, 0);
}

Test(plain, a_generator_closes_with_its_block_and_lends_its_locals)
{
    RUN(take_prefixes(), .workers = 2);
}
