/* Deciding a select without making its branches, and reading the branches that it was given. */
#pragma once

#include "task/context.h"

#include <weft/select.h>

static inline const weft__call *weft__branch_call(const weft__branch_head *head)
{
    return (const weft__call *)(const void *)(head + 1);
}

/* The branches lie one after another in a frame's arguments. There is at least one. */
static inline const weft__branch_head *weft__first_branch(const weft__frame *frame)
{
    return (const weft__branch_head *)(const void *)(frame + 1);
}

static inline const weft__branch_head *weft__next_branch(const weft__branch_head *head)
{
    return (const weft__branch_head *)(const void *)((const char *)head + head->size);
}

static inline const weft__branch_head *weft__end_of_branches(const weft__frame *frame)
{
    return (const void *)((const char *)(frame + 1) + frame->function->arguments_size);
}

/* As many as a select's result has bits for. A join-all, which is not surveyed, may have more. */
#define WEFT__MOST_SURVEYED 31

struct weft__select_survey {
    unsigned count;
    unsigned first; /* the branch to poll first */
    unsigned plain; /* a mask of the branches that can be tried */
    bool wants_results;
    const weft__branch_head *heads[WEFT__MOST_SURVEYED];
};

void weft__select_survey(struct weft__context *here, const weft__frame *frame, bool is_fair,
                         struct weft__select_survey *survey);

static inline bool weft__select_is_all_plain(const struct weft__select_survey *survey)
{
    return survey->plain != 0 && survey->plain == (1U << survey->count) - 1;
}

/* For a select that has budget. Tries branches in polling order, up to the first that is not plain.
 * Gives the bit of the one that has completed, and then every plain branch has its result stored.
 * Gives 0 if nothing has happened. */
unsigned weft__select_try(struct weft__context *here, const struct weft__select_survey *survey);
