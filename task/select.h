/* The state of a select or join-all, which dumps read too. Only its task touches it. */
#pragma once

#include "task/claim.h"

/* It starts the first segment of the branch's stack. */
struct weft__branch {
    struct weft__segment segment;
    struct weft__branch *next; /* in polling order */
    struct weft__claim claim;  /* its `select` is NULL in a join-all */
    weft__frame *first_frame;
    void *result;
    unsigned number;
    struct weft__strand strand;
};

struct weft__branches {
    struct weft__branch *unfinished;
    WEFT__ATOMIC(uintptr_t) decision;
    unsigned completed; /* a mask */
    int error;
    bool is_decided; /* the losers are cancelled */
};

/* The unfinished branches if `frame` is a suspended select or join-all, else NULL. */
struct weft__branch *weft__branches_of(weft__frame *frame);
