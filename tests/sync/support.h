/* What the tests of channels, locks and events share. */
#pragma once

#include "support/process.h"
#include "support/tasks.h"

struct pipe {
    WEFT_SENDER(int) sender;
    WEFT_RECEIVER(int) receiver;
};

/* Values that it discards are added to `dropped_sum`. */
struct pipe open_pipe(size_t capacity);
void close_pipe(struct pipe *pipe);

/* Gives the next value, or the error. */
int try_take(WEFT_RECEIVER(int) receiver);

/* Spawns `call` and lets it run until it waits, behind those that wait already. */
#define START(call, handle) CHECK_EQ(weft_spawn_eager(call, handle), 0)

#define CHECK_JOIN(handle, expected)                \
    do {                                            \
        CHECK_AWAIT(weft_join(handle, &joined), 0); \
        CHECK_EQ(joined, expected);                 \
    } while (0)
extern int joined;

/* Declares a test whose body is an async function that runs on one worker. */
#define TASK_TEST(suite, name, locals)         \
    WEFT_ASYNC_DECLARE(void, name, ());        \
    Test(suite, name)                          \
    {                                          \
        RUN(name(), .on_caller_thread = true); \
    }                                          \
    WEFT_ASYNC_DEFINE(void, name, (), locals)
