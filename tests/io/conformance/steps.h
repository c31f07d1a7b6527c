/* The steps that many cases share, made of weft's calls alone. */
#pragma once

#include "io/conformance/setting.h"

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

/* Starts a call on the caller's worker, and lets it run until it has to wait. The caller must be
 * pinned. */
#define START(call, handle)                          \
    do {                                             \
        CHECK_EQ(weft_spawn_local(call, handle), 0); \
        WEFT_AWAIT(settle());                        \
    } while (0)

/* Starts a call that is pinned to a worker of the caller's runtime. */
#define START_ON(worker, call, handle) \
    CHECK_EQ(weft_spawn_to(weft_runtime_current(), worker, call, handle), 0)

/* Joins a task whose result is a `ssize_t`, and checks that. */
#define CHECK_RESULT(handle, expected) CHECK_AWAIT(result_of(handle), expected)

/* Like CHECK_EQ, for a bound. A failure shows both numbers. */
#define CHECK_AT_MOST(actual, limit) \
    check_at_most(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(limit))
void check_at_most(const char *file, int line, const char *what, long long actual, long long limit);

typedef WEFT_HANDLE(ssize_t) pending;

WEFT_ASYNC_DECLARE(ssize_t, result_of, ((pending *, task)));

/* A close, as a call that can be sent to another worker. */
WEFT_ASYNC_DECLARE(ssize_t, close_handle, ((weft_io, io)));

/* Gives the worker's other pinned tasks their turn, and its driver time to park what they began. */
WEFT_ASYNC_DECLARE(void, settle, ());

/* Bytes in which loss, repetition and reordering all show. `position` is that of the first. */
void make_sample(void *data, size_t size, size_t position);
bool is_sample(const void *data, size_t size, size_t position);

/* Gives the first `size` bytes of the sample, in memory for `free`. */
char *new_sample(size_t size);

/* Each binds a free port of the private address, and stores which in `*address`. */
weft_socket open_listener(weft_address *address);
weft_socket open_udp(weft_address *address);

struct connection {
    weft_socket ours, theirs;
};

/* A TCP connection that holds less than CONNECTION_CAPACITY bytes in each direction, so that a
 * larger send must wait for its reader. */
#define CONNECTION_CAPACITY (512 * KIB)
WEFT_ASYNC_DECLARE(void, open_connection, ((struct connection *, connection)));

/* Closes a connection's end so that its peer gets a reset. */
void reset_connection(weft_socket socket);

/* Sends `size` bytes of the sample from `position`. Gives `size` or the error. */
WEFT_ASYNC_DECLARE(ssize_t, send_sample,
                   ((weft_socket, socket), (size_t, position), (size_t, size)));

/* Receives and checks the sample from `position`, until `limit` bytes have come or the stream ends.
 * Gives how many came, or the error. */
WEFT_ASYNC_DECLARE(ssize_t, receive_sample,
                   ((weft_socket, socket), (size_t, position), (size_t, limit)));

/* The same for a pipe. */
WEFT_ASYNC_DECLARE(ssize_t, read_sample, ((weft_pipe, pipe), (size_t, position), (size_t, limit)));

/* Makes a file that holds `size` bytes of the sample, and leaves it open to read and write. */
WEFT_ASYNC_DECLARE(void, create_sample_file,
                   ((weft_file *, file), (const char *, path), (size_t, size)));
