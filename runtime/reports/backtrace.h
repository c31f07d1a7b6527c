/* A bounded copy of a task's chain of awaits, which stays valid after the task has moved on. */
#pragma once

#include "task/task.h"

#define WEFT__BACKTRACE_ROWS 128

enum weft__row_kind {
    WEFT__ROW_FRAME,
    WEFT__ROW_SLEEP,   /* a frame, and `detail` is its duration */
    WEFT__ROW_JOIN,    /* a frame, and `detail` is the task that it joins */
    WEFT__ROW_BRANCH,  /* `detail` is its number */
    WEFT__ROW_OMITTED, /* `detail` frames */
};

struct weft__row {
    enum weft__row_kind kind;
    unsigned depth; /* in branches */
    const weft__function *function;
    uint32_t line; /* 0 in the library */
    uint64_t detail;
};

struct weft__backtrace {
    const char *waits_for; /* static text */
    unsigned count;
    bool is_cut;
    struct weft__row rows[WEFT__BACKTRACE_ROWS]; /* outermost first */
};

/* The caller owns the task, which is suspended. */
void weft__backtrace_take(struct weft__backtrace *backtrace, struct weft__task *task);
