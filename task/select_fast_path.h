/* Deciding a select without making its branches, and reading the branches that it was given. */
#pragma once

#include "task/branch_heads.h"
#include "task/context.h"

/* As many as a select's result has bits for. A join-all, which is not surveyed, may have more. */
#define WEFT__MOST_SCANNED 31

struct weft__select_scan {
    unsigned count;
    unsigned first;   /* the branch to poll first */
    unsigned tryable; /* a mask of the branches that can be tried */
    bool wants_results;
    const weft__branch_head *heads[WEFT__MOST_SCANNED];
};

void weft__select_scan(struct weft__context *here, const weft__frame *frame, bool is_fair,
                       struct weft__select_scan *scan);

static inline bool weft__select_is_all_tryable(const struct weft__select_scan *scan)
{
    return scan->tryable != 0 && scan->tryable == (1U << scan->count) - 1;
}

/* For a select that has budget. Tries branches in polling order, up to the first that is not plain.
 * Gives the bit of the one that has completed, and then every plain branch has its result stored.
 * Gives 0 if nothing has happened. */
unsigned weft__select_try(struct weft__context *here, const struct weft__select_scan *scan);
