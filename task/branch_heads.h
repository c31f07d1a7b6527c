/* Reading the branches that a select, a join-all or a fork-join has as its arguments. Each is a
 * head followed by a call. */
#pragma once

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
