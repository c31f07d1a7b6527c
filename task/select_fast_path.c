/* Scanning a select's branches, and trying those that have a non-waiting form. */
#include "task/select_fast_path.h"

#include "task/strand.h"

#include <weft/cancel.h>
#include <weft/channel.h>
#include <weft/time.h>

static bool is_tryable(const weft__function *function)
{
    if (weft__likely(function == &weft__channel_recv__function))
        return true;
    if (weft__likely(function == &weft_sleep__function))
        return true;
    return function == &weft_sleep_until__function ||
           function == &weft__channel_recv_many__function ||
           function == &weft_token_cancelled__function;
}

/* Gives what the call's first poll would, or -EAGAIN if that would wait, as a sleep always does. */
static int try_call(const weft__call *call)
{
    const void *arguments = call + 1;

    if (call->function == &weft__channel_recv__function) {
        const struct weft__channel_recv__arguments *one = arguments;

        return weft__channel_try_recv(one->end, one->value);
    }
    if (call->function == &weft__channel_recv_many__function) {
        const struct weft__channel_recv_many__arguments *many = arguments;

        return weft__channel_try_recv_many(many->end, many->values, many->most);
    }
    if (call->function == &weft_token_cancelled__function) {
        const weft_token *token =
            ((const struct weft_token_cancelled__arguments *)arguments)->token;

        return !token ? -EINVAL : weft_token_is_cancelled(token) ? 0 : -EAGAIN;
    }
    return -EAGAIN;
}

void weft__select_scan(struct weft__context *here, const weft__frame *frame, bool is_fair,
                       struct weft__select_scan *scan)
{
    unsigned count = 0, tryable = 0;
    uintptr_t results = 0;

    for (const weft__branch_head *head = weft__first_branch(frame),
                                 *beyond = weft__end_of_branches(frame);
         head < beyond; head = weft__next_branch(head), count++) {
        if (weft__unlikely(count >= WEFT__MOST_SCANNED)) {
            tryable = 0;
            continue;
        }
        scan->heads[count] = head;
        results |= (uintptr_t)head->result;
        if (is_tryable(weft__branch_call(head)->function))
            tryable |= 1U << count;
    }
    scan->count = count;
    scan->first = is_fair ? weft__random_below(&here->random, count) : 0;
    scan->wants_results = results != 0;
    /* Fault injection acts in each branch's own first poll, so it needs real branches. So does a
     * cancelled select, whose branches must report the error. */
    scan->tryable =
        WEFT__INJECTING || weft__region_find_cancelled(here->strand->region) ? 0 : tryable;
}

/* Branches may share a result variable, so this keeps the order that real branches would have: the
 * winner first. */
static void store_results(const struct weft__select_scan *scan, unsigned winner, int result)
{
    if (scan->heads[winner]->result)
        *(int *)scan->heads[winner]->result = result;
    for (unsigned losers = scan->tryable & ~(1U << winner); losers; losers &= losers - 1) {
        int *place = scan->heads[__builtin_ctz(losers)]->result;

        if (place)
            *place = -ECANCELED;
    }
}

unsigned weft__select_try(struct weft__context *here, const struct weft__select_scan *scan)
{
    unsigned number = scan->first;

    for (unsigned untried = scan->tryable; untried && untried >> number & 1;) {
        int result = try_call(weft__branch_call(scan->heads[number]));

        if (result != -EAGAIN) {
            here->budget--;
            if (scan->wants_results)
                store_results(scan, number, result);
            return 1U << number;
        }
        untried &= ~(1U << number);
        number = number + 1 < scan->count ? number + 1 : 0;
    }
    return 0;
}
