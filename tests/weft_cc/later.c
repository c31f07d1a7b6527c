#include "weft_cc/later.h"

#include <string.h>

static char steps[64];

/* Whatever a translation wrongly left on the stack is gone after this. */
__attribute__((noinline)) static void spoil_the_stack(void)
{
    volatile char junk[2048];

    for (size_t i = 0; i < sizeof junk; i++)
        junk[i] = 0x55;
}

async int later(int value)
{
    await(weft_yield());
    spoil_the_stack();
    return value;
}

async const char *text_later(const char *text)
{
    return text + await(later(0));
}

int step(char letter, int value)
{
    steps[strlen(steps)] = letter;
    return value;
}

async int step_later(char letter, int value)
{
    return step(letter, await(later(value)));
}

void check_steps(const char *file, int line, const char *expected)
{
    if (strcmp(steps, expected) != 0)
        check_failed(file, line, steps);
    memset(steps, 0, sizeof steps);
}
