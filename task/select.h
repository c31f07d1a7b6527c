/* The state of a select or join-all, which dumps read too. Only its task touches it. */
#pragma once

#include "task/claim.h"
#include "task/region_chain.h"

/* In place of a label offset, which is never so far: the frame is a select or a join-all whose
 * branches have been made. Its descriptor cannot tell, since each program has its own. */
enum {
    WEFT__RESUME_BRANCHES = INT32_MIN + 1
};

/* The first segment of the branch's stack follows it. */
struct WEFT__WORD_ALIGNED weft__branch {
    struct weft__branch *next; /* in polling order */
    struct weft__claim claim;  /* its `select` is NULL in a join-all */
    weft__frame *first_frame;
    void *result;
    unsigned number;
    struct weft__nested_strand nested;
};

struct weft__branches {
    struct weft__branch *unfinished;
    WEFT__ATOMIC(uintptr_t) decision;
    unsigned completed; /* a mask */
    int error;
    void *memory; /* one block holds every branch */
    size_t size;

    /* While a pass over the branches is under way. */
    struct weft__branch **cursor; /* leads to the one that is being polled */
    struct weft__branches *outer; /* the select in whose branch this one waits, or NULL */

    bool is_select;
    bool is_decided;  /* the losers are cancelled */
    bool is_deferred; /* it has left its first pass to the pass of an outer select */
};

/* The unfinished branches if `frame` is a suspended select or join-all, else NULL. */
struct weft__branch *weft__branches_of(weft__frame *frame);
