/* One handle, and all that lies around it. */
#pragma once

#include "io/differential/sequence.h"

typedef WEFT_HANDLE(struct result) running;

struct slot {
    enum kind kind;
    weft_io io;
    int peer;      /* Or -1. For a file, a second opening of it. */
    int duplicate; /* Or -1. */
    weft_address address;
    running reader; /* A read that waits, or NULL. */
    bool is_intact; /* Neither end has been shut down or closed, so a transfer will arrive. */
};

#define SKIPPED_RESULT ((struct result){.value = SKIPPED})
#define EMPTY_SLOT ((struct slot){.peer = -1, .duplicate = -1})

static inline bool is_connection(const struct slot *slot)
{
    return slot->kind == ACCEPTED || slot->kind == CONNECTED || slot->kind == PAIR;
}

/* The time-out of a call that must not wait. A file is always ready, but may need a thread. */
static inline weft_time time_to_answer(enum kind kind)
{
    return kind == REGULAR_FILE ? WEFT_FOREVER : 0;
}

WEFT_ASYNC_DECLARE(void, open_slot, ((struct slot *, slot), (struct step, step)));

/* In inside.c: calls through weft. */

WEFT_ASYNC_DECLARE(struct result, read_inside,
                   ((enum kind, kind), (weft_io, io), (struct step, step)));

/* Does any other action that is a single call. */
WEFT_ASYNC_DECLARE(struct result, act_inside, ((weft_io, io), (struct step, step)));

/* Writes FLOOD_SIZE bytes of the sample, and stores how many went in `*sent`. */
#define FLOOD_SIZE MIB
WEFT_ASYNC_DECLARE(struct result, flood, ((weft_io, io), (struct step, step), (size_t *, sent)));

/* In outside.c: plain system calls. */

struct result result_with_bytes(long value, const void *data);
struct result read_outside(enum kind kind, int descriptor, const struct step *step);
struct result write_as_peer(const struct slot *slot, const struct step *step);
struct result play_outside(struct slot *slot, const struct step *step);

/* Closes `*descriptor` unless it is -1, and sets it to that. */
void close_descriptor(int *descriptor);

/* Gives the number that a peer wrote on a new connection, and closes that. */
struct result read_greeting(int connection);

/* Gives what poll says of a descriptor, or 0 for -1. */
int events_now(int descriptor);

/* Waits until every packet between the slot's two ends has arrived. */
void await_delivery(const struct slot *slot);
void look_from_outside(const struct slot *slot, struct sight *sight);
