/* A random sequence of steps, and what a program sees when it plays them.
 *
 * A step acts on one of a few slots. Each slot holds a weft handle, and plain descriptors for what
 * is outside weft: the peer, and perhaps a duplicate. A step is over only when all its effects are,
 * so a sequence has one right outcome, and any difference between two plays is the drivers'. */
#pragma once

#include "io/conformance/steps.h"

#include <stdio.h>

enum {
    SLOTS = 4,
    STEPS = 160,
    WORKERS = 2,
    LARGEST = 600, /* No number of steps of this size fills a socket or a pipe. */
};

enum kind {
    ACCEPTED,
    CONNECTED,
    PAIR,
    PIPE_READER,
    PIPE_WRITER,
    UDP,
    LISTENER,
    REGULAR_FILE,
    KINDS,
};

enum action {
    /* These go through weft. */
    OPEN,
    CLOSE,
    READ,       /* With a time-out of zero. For a listener, an accept. */
    START_READ, /* It goes on waiting during later steps. */
    CANCEL_READ,
    WRITE,
    ASK_READY,
    SHUT_DOWN,
    EXCHANGE, /* Many short messages, which may make a driver expect more. */
    FLOOD,    /* More than there is room for, perhaps cancelled half-way. */
    ADOPT_DUPLICATE,
    /* These do not. */
    PEER_READ,
    PEER_WRITE, /* For a listener, a connect. */
    PEER_SHUT_DOWN,
    PEER_CLOSE,
    DUPLICATE, /* Makes one, or closes it. */
    DUPLICATE_READ,
    CHILD_READ,
    CLAIM, /* Binds the same address, or takes the file's lock. */
    ACTIONS,
};

struct step {
    enum action action;
    enum kind kind; /* What the slot holds, or is about to. */
    int slot, worker;
    unsigned variant; /* Chooses among the calls that can do the action. */
    size_t size;
};

/* A call's result, and a digest of the bytes that it took. */
struct result {
    long value;
    uint32_t digest;
};

/* The values of a result that no call gives. */
enum {
    SKIPPED = -10000, /* The step did not apply to the slot as it was. */
    WAITING = -10001,
    HUNG = -10002, /* The call should have ended, and did not. */
};

/* What could be seen after a step. */
struct sight {
    struct result own;
    struct result woken; /* Of a waiting read that the step ended. */
    /* What poll says of the peer and the duplicate, and how many bytes each could read. */
    long peer_events, peer_unread, duplicate_events, duplicate_unread;
};

struct sequence {
    uint64_t seed;
    struct step steps[STEPS];
};

void draw_sequence(struct sequence *sequence, uint64_t seed);

bool has_hung(const struct sight *sight);

/* Gives the first step after which the two plays differ or either has hung, or -1. */
int first_difference(const struct sight *first, const struct sight *second);

/* Prints the seed, the steps up to `last`, and both sights of that one. */
void print_difference(FILE *stream, const struct sequence *sequence, int last,
                      const char *const names[2], const struct sight *first,
                      const struct sight *second);
