/* What the tests of read-ahead share. */
#pragma once

#include "io/network.h"
#include "io/uring/receiver.h"

/* A TCP connection that carries the pattern, and how far each side has come. */
struct feed {
    weft_runtime *runtime;
    struct link link;
    size_t sent, received;
};

/* These skip the test where nothing reads ahead. Afterwards the request is running. */
struct feed start_feed(weft_runtime_options options);
struct feed add_feed(weft_runtime *runtime);
#define START_FEED(...) start_feed((weft_runtime_options){__VA_ARGS__})

/* Closes it, destroys the runtime, and checks that no descriptor is left. */
void stop_feed(struct feed *feed);

/* The peer sends the next bytes. The second then waits until they have been read ahead. */
void supply(struct feed *feed, size_t size);
void supply_ahead(struct feed *feed, size_t size);

/* Checks the next bytes, and counts them. */
void consume(struct feed *feed, const char *data, ssize_t size);

/* For a socket that no operation is using. */
bool is_request_running(const struct feed *feed);

bool is_read_ahead(const struct feed *feed);
bool has_sleeper(const struct feed *feed);
size_t bytes_in_kernel(const struct feed *feed);

/* One pooled receive, which consumes. Gives its result. */
WEFT_ASYNC_DECLARE(int, take, ((struct feed *, feed)));

/* Takes all that has been sent, and gives 0. */
WEFT_ASYNC_DECLARE(int, catch_up, ((struct feed *, feed)));

#define CHECK_RUN(feed, call, expected)                                \
    do {                                                               \
        int run_result;                                                \
        CHECK_EQ(weft_block_on((feed).runtime, call, &run_result), 0); \
        CHECK_EQ(run_result, expected);                                \
    } while (0)
