/* Async functions that suspend and then give back their argument. */
#pragma once

#include <weft/plain.h>

#include "support/tasks.h"

async int later(int value);
async int later(int);
async const char *text_later(const char text[]);

/* Appends a letter to `steps`, and gives `value`. */
async int step_later(char letter, int value);
int step(char letter, int value);

/* Checks `steps`, and empties it. */
#define CHECK_STEPS(expected) check_steps(__FILE__, __LINE__, expected)
void check_steps(const char *file, int line, const char *expected);

/* Defines a test whose body is that of an async function. */
#define ASYNC_TEST(suite, name)    \
    static async void name(void);  \
    Test(suite, name)              \
    {                              \
        RUN(name(), .workers = 2); \
    }                              \
    static async void name(void)
