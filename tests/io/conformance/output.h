/* Every call that waits for room, behind one interface, so that one case can hold each of them to a
 * rule. Each writes the first OUTPUT_SIZE bytes of the sample, which is more than there is room
 * for. */
#pragma once

#include "io/conformance/steps.h"

#define OUTPUT_SIZE MIB

enum output_call {
    OUTPUT_SEND, /* It is repeated until all has gone. */
    OUTPUT_SEND_ALL,
    OUTPUT_SEND_VECTORED,
    OUTPUT_SEND_ZERO_COPY,
    OUTPUT_STREAM_WRITE,
    OUTPUT_SEND_FILE,
    OUTPUT_SPLICE,
    OUTPUT_PIPE_WRITE,
};

/* Each defines a test for every call of a group, which runs the async function `rule` on it. */
#define FOR_COMPOUND_SENDS(rule)                                   \
    RUN_AS_CASE(send_all, rule, rule(OUTPUT_SEND_ALL))             \
    RUN_AS_CASE(send_vectored, rule, rule(OUTPUT_SEND_VECTORED))   \
    RUN_AS_CASE(send_zero_copy, rule, rule(OUTPUT_SEND_ZERO_COPY)) \
    RUN_AS_CASE(stream_write, rule, rule(OUTPUT_STREAM_WRITE))     \
    RUN_AS_CASE(send_file, rule, rule(OUTPUT_SEND_FILE))           \
    RUN_AS_CASE(splice_sink, rule, rule(OUTPUT_SPLICE))
#define FOR_PLAIN_SEND(rule) RUN_AS_CASE(send, rule, rule(OUTPUT_SEND))
#define FOR_PIPE_WRITE(rule) RUN_AS_CASE(pipe_write, rule, rule(OUTPUT_PIPE_WRITE))
#define FOR_COMPOUND_OUTPUTS(rule) FOR_COMPOUND_SENDS(rule) FOR_PIPE_WRITE(rule)
#define FOR_SOCKET_OUTPUTS(rule) FOR_PLAIN_SEND(rule) FOR_COMPOUND_SENDS(rule)
#define FOR_ALL_OUTPUTS(rule) FOR_SOCKET_OUTPUTS(rule) FOR_PIPE_WRITE(rule)

struct output {
    enum output_call call;
    weft_io io;     /* What the call waits on. */
    weft_io reader; /* The other end. */
    size_t sent;    /* The progress that all calls so far have reported. */
    weft_stream stream;
    weft_file file;
    weft_pipe relay[2];       /* A splice goes through this pipe, */
    struct connection source; /* from this connection, which a detached task fills. */
};

/* Sets up a handle for `call`, once in a case. The runtime's end closes it. */
WEFT_ASYNC_DECLARE(void, open_output, ((struct output *, output), (enum output_call, call)));

/* Makes the call for the bytes from `sent` on. Gives 0 or the error. */
WEFT_ASYNC_DECLARE(ssize_t, put, ((struct output *, output)));

/* Like receive_sample(), at the other end. */
WEFT_ASYNC_DECLARE(ssize_t, drain,
                   ((struct output *, output), (size_t, position), (size_t, limit)));
