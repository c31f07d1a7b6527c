/** @file
 * Running several calls at once: select, join-all and fork-join.
 *
 * Each takes up to 12 #WEFT_BRANCH values and gives an awaitable call. Every branch is entered,
 * runs to its end and stores its result, so branches may borrow from the caller's frame.
 */
#pragma once

#include <weft/async.h>

WEFT__BEGIN_DECLS

/** Pairs a call with where its result goes: a pointer to the result type, or NULL. */
#define WEFT_BRANCH(result, call)                                                  \
    ({                                                                             \
        __auto_type weft__branch_call = (call);                                    \
        (WEFT__HEADED(weft__branch_head, weft__branch_call)){                      \
            {WEFT__POINTER_TO(WEFT__RESULT_POINTER(weft__branch_call), result,     \
                              "pass NULL or a pointer to the call's result type"), \
             sizeof(weft__branch_head) + sizeof weft__branch_call},                \
            weft__branch_call};                                                    \
    })

/** Awaitable: runs the branches inside the calling task until one ends, then cancels the others and
 * waits for them. It starts from a random branch, so none is starved.
 *
 * Gives a mask with bit *i* set for each branch that completed rather than being interrupted. That
 * may be several, so test every bit; among plain channel operations it is exactly one. Gives the
 * cancellation error if the caller was cancelled and none completed, and `-ENOMEM` if the branches
 * could not start or one was abandoned and none completed. */
#define weft_select(...) WEFT__BRANCHES(int, weft__select_step, "weft_select", __VA_ARGS__)

/** Like weft_select(), but tries the branches in the order written. */
#define weft_select_biased(...) \
    WEFT__BRANCHES(int, weft__select_biased_step, "weft_select_biased", __VA_ARGS__)

/** Awaitable: runs the branches inside the calling task until all have ended. Gives 0, or `-ENOMEM`
 * if they could not start or one was abandoned. Cancellation reaches each branch. */
#define weft_join_all(...) WEFT__BRANCHES(int, weft__join_all_step, "weft_join_all", __VA_ARGS__)

/** Awaitable, with no result: runs two branches, in parallel if another worker is free. The first
 * runs in the calling task. The second becomes a stealable child task if a worker takes it, even
 * when the caller is pinned; otherwise it costs about two awaits. Cancellation reaches that child
 * at the latest when the first branch has ended. If a branch is abandoned, so is the caller. */
#define weft_fork_join(first, second) \
    WEFT__BRANCHES(weft__forked, weft__fork_join_step, "weft_fork_join", first, second)

/** @cond */
#define WEFT__BRANCHES_STATE_WORDS 8

WEFT__API weft__step weft__select_step(weft__frame *frame, void *awaited_result);
WEFT__API weft__step weft__select_biased_step(weft__frame *frame, void *awaited_result);
WEFT__API weft__step weft__join_all_step(weft__frame *frame, void *awaited_result);
WEFT__API weft__step weft__fork_join_step(weft__frame *frame, void *awaited_result);

#define WEFT__BRANCH_VALUE(number, branch) __auto_type weft__branch_##number = branch;
#define WEFT__BRANCH_MEMBER(number, branch) __typeof__(weft__branch_##number) weft__##number;
#define WEFT__BRANCH_NAME(number, branch) weft__branch_##number

#define WEFT__BRANCHES(type, step_function, title, ...)                                          \
    ({                                                                                           \
        WEFT__MAP(WEFT__BRANCH_VALUE, WEFT__NOTHING, __VA_ARGS__)                                \
        struct {                                                                                 \
            WEFT__MAP(WEFT__BRANCH_MEMBER, WEFT__NOTHING, __VA_ARGS__)                           \
        } weft__branches = {WEFT__MAP(WEFT__BRANCH_NAME, WEFT__COMMA, __VA_ARGS__)};             \
        WEFT__WRAPPER_CALL(type *, weft__branches, step_function, title,                         \
                           WEFT__BUILT_IN | WEFT__SEES_ABANDONMENT, WEFT__BRANCHES_STATE_WORDS); \
    })
/** @endcond */

WEFT__END_DECLS
