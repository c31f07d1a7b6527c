/* The table that says how the POSIX drivers perform each opcode, and what the result of one attempt
 * means. */
#pragma once

#include "io/drivers/posix/state.h"
#include "io/drivers/posix/transfers.h"

/* Whether an attempt may block its thread. */
enum weft__blocking_class {
    WEFT__NEVER_BLOCKS,
    WEFT__BLOCKS_BY_HANDLE, /* if its handle is WEFT__BLOCKING */
    WEFT__ALWAYS_BLOCKS,
};

/* How the results of attempts add up to the result of the operation. */
enum weft__progress {
    WEFT__ONE_ATTEMPT,  /* its first success is its result */
    WEFT__RECEIVES,     /* the same, but a short result may show that the socket is empty */
    WEFT__MOVES_ALL,    /* it goes on until `size` bytes have moved */
    WEFT__MOVES_PARTS,  /* the same, through `parts` */
    WEFT__READS_TO_END, /* the same, or until the file ends */
};

struct weft__opcode_info {
    /* Makes the system call, and gives its result or a negative errno. */
    ssize_t (*attempt)(struct weft__operation *operation);
    uint8_t blocking;     /* enum weft__blocking_class */
    bool names_direction; /* the operation says in which direction it waits */
    uint8_t progress;     /* enum weft__progress */
    bool waits;           /* for readiness, if its handle is pollable */
    uint8_t direction;    /* the one that it waits in, unless `names_direction` */
    bool is_exclusive;    /* on a stream, it needs its side to itself */
    bool suits_ring;      /* an io_uring may make its attempts */
};

extern __attribute__((visibility("hidden")))
const struct weft__opcode_info weft__opcode_table[WEFT__OPCODE_COUNT];

static inline const struct weft__opcode_info *
weft__opcode_info_of(const struct weft__operation *operation)
{
    return &weft__opcode_table[operation->opcode];
}

enum weft__attempt_outcome {
    WEFT__OUTCOME_DONE,        /* the operation has its result */
    WEFT__OUTCOME_DRAINED,     /* the same, and another such attempt would block */
    WEFT__OUTCOME_RETRY,       /* it must be attempted again, without waiting */
    WEFT__OUTCOME_WOULD_BLOCK, /* it must wait for an event */
};

/* Records the result of an attempt in the operation, and says what the request must do next. It
 * makes no system call. */
enum weft__attempt_outcome weft__apply_result(struct weft__operation *operation, ssize_t result);

/* The fast path of weft__apply_result, for the two results that nearly every transfer has: a
 * receive that leaves room in its buffer, and a transfer that moves everything at once. Says
 * whether the result was one of those. */
WEFT__INLINE bool weft__apply_usual_result(struct weft__operation *operation, ssize_t result,
                                           enum weft__attempt_outcome *outcome)
{
    enum weft__progress progress = weft__opcode_info_of(operation)->progress;

    if (progress == WEFT__RECEIVES && result > 0 && (size_t)result < operation->size &&
        (size_t)result < WEFT__LONGEST_STEP) {
        *outcome = weft__request_of(operation)->traits & WEFT__SHORT_READ_DRAINS
                       ? WEFT__OUTCOME_DRAINED
                       : WEFT__OUTCOME_DONE;
    } else if (progress >= WEFT__MOVES_ALL && (size_t)result == operation->size) {
        operation->moved = operation->size;
        *outcome = WEFT__OUTCOME_DONE;
    } else {
        return false;
    }
    operation->result = result;
    return true;
}
