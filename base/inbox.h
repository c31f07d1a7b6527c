/* An intrusive queue that any thread pushes to, and that is emptied in one step.
 *
 * Taking everything at once has no ABA problem, so a thief may empty it as safely as its owner. A
 * push never fails and leaves no half-linked state for a consumer to wait on. */
#pragma once

#include "base/atomics.h"

#include <stddef.h>

struct weft__link {
    struct weft__link *next;
};

struct weft__inbox {
    WEFT__ATOMIC(struct weft__link *) newest;
};

static inline bool weft__inbox_is_empty(const struct weft__inbox *inbox)
{
    return weft__load(&inbox->newest, RELAXED) == NULL;
}

/* Pushes links that are already chained from `newest` to `oldest`. Returns whether it was empty. */
static inline bool weft__inbox_push_chain(struct weft__inbox *inbox, struct weft__link *newest,
                                          struct weft__link *oldest)
{
    struct weft__link *seen = weft__load(&inbox->newest, RELAXED);

    /* Pairs with the acquire in weft__inbox_take_newest_first. */
    do {
        weft__note_write(&oldest->next);
        oldest->next = seen;
    } while (!weft__cas(&inbox->newest, &seen, newest, RELEASE, RELAXED));
    return seen == NULL;
}

static inline bool weft__inbox_push(struct weft__inbox *inbox, struct weft__link *link)
{
    return weft__inbox_push_chain(inbox, link, link);
}

static inline struct weft__link *weft__inbox_take_newest_first(struct weft__inbox *inbox)
{
    if (weft__inbox_is_empty(inbox))
        return NULL;
    /* Pairs with the release of every push, which form one release sequence. */
    return weft__exchange(&inbox->newest, NULL, ACQUIRE);
}

/* Empties the inbox, and returns its links oldest first. */
static inline struct weft__link *weft__inbox_take(struct weft__inbox *inbox)
{
    struct weft__link *link = weft__inbox_take_newest_first(inbox), *oldest = NULL;

    while (link) {
        weft__note_write(&link->next);
        struct weft__link *older = link->next;
        link->next = oldest;
        oldest = link;
        link = older;
    }
    return oldest;
}
