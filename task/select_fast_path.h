/* Deciding a select without making its branches.
 *
 * A branch is *tryable* if its call is a channel receive, a sleep or a wait for a token. Running
 * such calls as branches would park each one that is not ready, only to withdraw it when a later
 * one wins. So the select first tries them, in polling order, through their non-waiting forms. A
 * tryable call that starts cancelled gives -ECANCELED and does nothing else, so a loser need not
 * run at all. If none is ready, the select goes on as if it had not tried. */
#pragma once

#include "task/branch_heads.h"
#include "task/context.h"

/* A select's result has a bit for each of this many branches. A join-all may have more, but is
 * never scanned. */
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

/* Tries branches in polling order, up to the first that is not tryable. If one completes, this
 * stores the result of every tryable branch, and gives the winner's bit. Otherwise it gives 0 and
 * has no effect. The caller has made sure that there is budget. */
unsigned weft__select_try(struct weft__context *here, const struct weft__select_scan *scan);
