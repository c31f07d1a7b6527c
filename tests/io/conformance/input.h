/* Every call that waits for input, behind one interface, so that one case can hold each of them to
 * a rule. Input comes in numbered messages of one byte. */
#pragma once

#include "io/conformance/steps.h"

enum input_call {
    INPUT_RECV,
    INPUT_RECV_POOLED,
    INPUT_RECV_VECTORED,
    INPUT_RECV_DESCRIPTORS,
    INPUT_STREAM_READ,
    INPUT_SPLICE,
    INPUT_PIPE_READ,
    /* Any number of tasks may make the calls from here on. */
    INPUT_ACCEPT,
    INPUT_RECV_FROM,
    INPUT_RECV_BATCH,
    INPUT_RECV_DATAGRAM,
};

/* Each defines a test for every call of a group, which runs the async function `rule` on it. */
#define FOR_EXCLUSIVE_INPUTS(rule)                                    \
    RUN_AS_CASE(recv, rule, rule(INPUT_RECV))                         \
    RUN_AS_CASE(recv_pooled, rule, rule(INPUT_RECV_POOLED))           \
    RUN_AS_CASE(recv_vectored, rule, rule(INPUT_RECV_VECTORED))       \
    RUN_AS_CASE(recv_descriptors, rule, rule(INPUT_RECV_DESCRIPTORS)) \
    RUN_AS_CASE(stream_read, rule, rule(INPUT_STREAM_READ))           \
    RUN_AS_CASE(splice_source, rule, rule(INPUT_SPLICE))              \
    RUN_AS_CASE(pipe_read, rule, rule(INPUT_PIPE_READ))
#define FOR_SHARED_INPUTS(rule)                           \
    RUN_AS_CASE(accept, rule, rule(INPUT_ACCEPT))         \
    RUN_AS_CASE(recv_from, rule, rule(INPUT_RECV_FROM))   \
    RUN_AS_CASE(recv_batch, rule, rule(INPUT_RECV_BATCH)) \
    RUN_AS_CASE(recv_datagram, rule, rule(INPUT_RECV_DATAGRAM))
#define FOR_ALL_INPUTS(rule) FOR_EXCLUSIVE_INPUTS(rule) FOR_SHARED_INPUTS(rule)

struct input {
    enum input_call call;
    weft_io io;           /* What the call waits on. */
    weft_io feeder;       /* The other end, unless `io` is a listener. */
    weft_address address; /* Of a listener or a UDP socket. */
    weft_stream stream;
    weft_pipe relay[2];     /* A splice goes through this pipe, */
    struct connection sink; /* and into this connection. */
};

/* Sets up a handle on which `call` has to wait. The runtime's end closes it. */
WEFT_ASYNC_DECLARE(void, open_input, ((struct input *, input), (enum input_call, call)));

/* Sends a message from the other end. */
WEFT_ASYNC_DECLARE(void, feed, ((struct input *, input), (unsigned char, number)));

/* Makes the call once, and gives the message's number or the error. */
WEFT_ASYNC_DECLARE(ssize_t, take, ((struct input *, input)));
