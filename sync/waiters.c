/* Matching a channel operation with waiters that are branches of a select. */
#include "sync/waiters.h"

struct weft__waiter *weft__waiters_match_branches(struct weft__waiters *queue,
                                                  const struct weft__waiter *own,
                                                  struct weft__wake_list *wakes)
{
    const uintptr_t *own_select = own && own->claim ? own->claim->select : NULL;

    for (struct weft__waiter *waiter = queue->first, *next; waiter; waiter = next) {
        next = waiter->next;
        /* A select must not send to itself. Waking its other branch to try again would make the two
         * wake each other for ever. */
        if (waiter->claim && waiter->claim->select == own_select)
            continue;
        if (!waiter->claim || weft__claim_try(waiter->claim) == WEFT__CLAIM_WON) {
            weft__waiters_wake_later(queue, waiter, 0, wakes);
            return waiter;
        }
        weft__waiters_wake_later(queue, waiter, WEFT__TRY_AGAIN, wakes);
    }
    return NULL;
}
