/* What the random programs use. With SYNCHRONOUS, gcc runs the same text with no weft at all. */
#pragma once

#ifdef SYNCHRONOUS

#define PASTE(a, b) a##b
#define DEFER_NUMBERED(number)                                                   \
    auto void PASTE(deferred, number)(char *);                                   \
    __attribute__((cleanup(PASTE(deferred, number)))) char PASTE(guard, number); \
    void PASTE(deferred, number)(char *guard)
#define DEFER_COUNTED(number) DEFER_NUMBERED(number)

#define async
#define await(...) (__VA_ARGS__)
#define defer DEFER_COUNTED(__COUNTER__)
#define try(...)                   \
    ({                             \
        int tried = (__VA_ARGS__); \
        if (tried < 0)             \
            return tried;          \
        tried;                     \
    })
#define WRAPPED(call) call
#define SUSPEND() (void)0
#define FINISH(call, result) (result = (call))

#else

#include <weft/plain.h>

static weft_runtime *runtime;

__attribute__((constructor)) static void start(void)
{
    if (weft_test_runtime_create(&runtime, NULL) < 0)
        __builtin_abort();
}

__attribute__((destructor)) static void stop(void)
{
    weft_runtime_destroy(runtime);
}

#define WRAPPED(call) weft_shield(call)
#define SUSPEND() await(weft_yield())
#define FINISH(call, result) \
    (weft_block_on(runtime, call, &result) < 0 ? __builtin_abort() : (void)0)

#endif

int printf(const char *format, ...);

#define LARGER(a, b)                   \
    ({                                 \
        unsigned one = (a), two = (b); \
        one > two ? one : two;         \
    })

#define RUN(function)                                              \
    for (unsigned argument = 0; argument < 6; argument++) {        \
        int result;                                                \
        trace = 0, fuel = 40;                                      \
        FINISH(function(argument, argument * 7 / 2), result);      \
        printf(#function "(%u) %d %u\n", argument, result, trace); \
    }

struct pair {
    unsigned x, y;
};

static unsigned trace, fuel;

static unsigned note(unsigned value)
{
    trace = trace * 31 + value + 1;
    return value;
}

static int burn(void)
{
    return fuel > 0 && fuel--;
}

/* Keeps an address where neither the translator nor the optimiser sees it. */
static unsigned *launder(unsigned *pointer)
{
    static unsigned *volatile kept;

    kept = pointer;
    return kept;
}

__attribute__((noinline)) static void spoil_the_stack(void)
{
    char junk[4096];

    __builtin_memset(junk, 0x55, sizeof junk);
    __asm__ volatile("" : : "r"(junk) : "memory");
}

/* Most calls suspend, and some end at once. */
static async unsigned pass(unsigned value)
{
    if (value % 4 != 3)
        SUSPEND();
    spoil_the_stack();
    return value;
}

static async unsigned note_later(unsigned value)
{
    return note(await(pass(value)));
}

static async struct pair pair_of(unsigned x, unsigned y)
{
    return (struct pair){x, await(pass(x + y))};
}

static async unsigned second(const unsigned *numbers)
{
    await(pass(0));
    return numbers[0] * 3 + numbers[1];
}

static async unsigned bump(unsigned *number)
{
    await(pass(0));
    return ++*number;
}
