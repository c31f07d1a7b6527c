/* How the POSIX drivers perform each opcode, and what the result of one attempt means. */
#pragma once

#include "io/drivers/posix/state.h"
#include "io/drivers/posix/transfers.h"

enum weft__route {
    WEFT__NEVER_BLOCKS,
    WEFT__NAMES_DIRECTION,  /* the same, but the operation says in which direction it waits */
    WEFT__BLOCKS_BY_HANDLE, /* if its handle is WEFT__BLOCKING */
    WEFT__ALWAYS_BLOCKS,
};

enum weft__progress {
    WEFT__ONE_ATTEMPT,  /* its first success is its result */
    WEFT__RECEIVES,     /* the same, but the length tells more */
    WEFT__MOVES_ALL,    /* it goes on until `size` bytes have moved */
    WEFT__MOVES_PARTS,  /* the same, through `parts` */
    WEFT__READS_TO_END, /* the same, or until the file ends */
};

struct weft__kind {
    /* Makes the system call, and gives its result or a negative errno. */
    ssize_t (*attempt)(struct weft__operation *operation);
    uint8_t route;     /* enum weft__route */
    uint8_t progress;  /* enum weft__progress */
    bool waits;        /* for readiness, if its handle has any */
    uint8_t direction; /* in which */
    bool is_exclusive; /* on a stream */
    bool suits_ring;
};

extern __attribute__((visibility("hidden")))
const struct weft__kind weft__kinds[WEFT__OPCODE_COUNT];

static inline const struct weft__kind *weft__kind_of(const struct weft__operation *operation)
{
    return &weft__kinds[operation->opcode];
}

enum weft__attempt_outcome {
    WEFT__OUTCOME_DONE,    /* the operation has its result */
    WEFT__OUTCOME_DRAINED, /* the same, and another like it would block */
    WEFT__OUTCOME_RETRY,
    WEFT__OUTCOME_WOULD_BLOCK,
};

/* Takes the result of an attempt into the operation. It makes no system call. */
enum weft__attempt_outcome weft__apply_result(struct weft__operation *operation, ssize_t result);

/* The part of that which nearly every transfer takes: a receive with room to spare, or everything
 * moved at once. Says whether the result was one of those. */
WEFT__INLINE bool weft__apply_usual_result(struct weft__operation *operation, ssize_t result,
                                           enum weft__attempt_outcome *outcome)
{
    enum weft__progress progress = weft__kind_of(operation)->progress;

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
