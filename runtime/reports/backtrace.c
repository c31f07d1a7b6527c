/* Reading a suspended task's frames. tools/gdb/weft.py does the same from outside. */
#include "runtime/reports/backtrace.h"

#include "task/join.h"
#include "task/scope.h"
#include "task/select.h"

#include <weft/time.h>

enum {
    KEPT_AT_EACH_END = 12,
    LONGEST_CHAIN = 2 * KEPT_AT_EACH_END + 1
};

static struct weft__row describe(const weft__frame *frame, unsigned depth)
{
    const weft__function *function = frame->function;
    struct weft__row row = {.kind = WEFT__ROW_FRAME, .depth = depth, .function = function};
    const void *arguments = frame + 1;

    if (!weft__frame_is_library(frame))
        row.line = frame->line ? frame->line : function->line;
    if (function == &weft_sleep__function) {
        row.kind = WEFT__ROW_SLEEP;
        row.detail = (uint64_t)((const struct weft_sleep__arguments *)arguments)->duration;
    } else if (function == &weft__join__function) {
        row.kind = WEFT__ROW_JOIN;
        row.detail =
            (uintptr_t)weft__handle_read(((const struct weft__join__arguments *)arguments)->handle);
    }
    return row;
}

static struct weft__row *reserve(struct weft__backtrace *backtrace, size_t count)
{
    if ((backtrace->is_cut |= backtrace->count + count > WEFT__BACKTRACE_ROWS))
        return NULL;
    backtrace->count += (unsigned)count;
    return &backtrace->rows[backtrace->count - count];
}

static void add_chain(struct weft__backtrace *backtrace, const weft__frame *innermost,
                      unsigned depth)
{
    size_t length = 0;

    for (const weft__frame *frame = innermost; frame; frame = frame->caller)
        length++;

    size_t count = length < LONGEST_CHAIN ? length : LONGEST_CHAIN, left = length;
    struct weft__row *rows = reserve(backtrace, count);

    for (const weft__frame *frame = innermost; rows && frame; frame = frame->caller) {
        if (--left < KEPT_AT_EACH_END)
            rows[left] = describe(frame, depth);
        else if (left >= length - count + KEPT_AT_EACH_END)
            rows[left - (length - count)] = describe(frame, depth);
    }
    if (rows && length > count)
        rows[KEPT_AT_EACH_END] = (struct weft__row){
            .kind = WEFT__ROW_OMITTED, .depth = depth, .detail = length - count + 1};
}

/* Branches are in polling order, which may start anywhere. */
static const struct weft__branch *lowest_from(const struct weft__branch *branch, unsigned number)
{
    const struct weft__branch *lowest = NULL;

    for (; branch; branch = branch->next) {
        if (branch->number >= number && (!lowest || branch->number < lowest->number))
            lowest = branch;
    }
    return lowest;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level takes rows, and they run out */
static void add_strand(struct weft__backtrace *backtrace, const struct weft__strand *strand,
                       unsigned depth)
{
    const struct weft__branch *branches = weft__branches_of(strand->frame);
    struct weft__row *row;

    add_chain(backtrace, strand->frame, depth);
    for (const struct weft__branch *branch = lowest_from(branches, 0);
         branch && (row = reserve(backtrace, 1));
         branch = lowest_from(branches, branch->number + 1)) {
        *row =
            (struct weft__row){.kind = WEFT__ROW_BRANCH, .depth = depth, .detail = branch->number};
        add_strand(backtrace, &branch->nested.strand, depth + 1);
    }
}

static const char *cause_of_wait(const struct weft__task *task)
{
    const weft__frame *frame = task->strand.frame;

    if (frame->function->flags & (WEFT__BUILT_IN | WEFT__IS_REGION))
        return frame->function->name;
    for (const struct weft_scope *scope = task->scopes; scope; scope = scope->next_open) {
        if (scope->owner_frame == frame && scope->closer.task)
            return "its scope's children";
    }
    return "a waker";
}

void weft__backtrace_take(struct weft__backtrace *backtrace, struct weft__task *task)
{
    backtrace->waits_for = cause_of_wait(task);
    backtrace->count = 0;
    backtrace->is_cut = false;
    add_strand(backtrace, &task->strand, 0);
}
