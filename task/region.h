/* Cancellation regions, which nest as the calls that they wrap do.
 *
 * A canceller, on any thread, only sets `error` and interrupts the task. Awaitables look outwards
 * from their strand's innermost region each time they run. All else belongs to the task. */
#pragma once

#include "base/atomics.h"

#include <stddef.h>
#include <weft/detail/frame.h>

enum weft__region_role {
    WEFT__ROLE_PLAIN,
    WEFT__ROLE_BRANCH,   /* the root of a select's or join-all's strand */
    WEFT__ROLE_DEADLINE, /* first in a struct weft__timed_region */
    WEFT__ROLE_BINDING,  /* first in a struct weft__binding_region */
    WEFT__ROLE_BOUNDARY, /* a shield or a task's root: only task-local values pass it */
};

struct weft__region {
    struct weft__region *outer;
    WEFT__ATOMIC(int16_t) error;
    int16_t told;          /* the error that reached code inside, or 0 */
    uint32_t shields : 24; /* clean-up sections running directly inside */
    uint8_t role;
};

struct weft__binding_region {
    struct weft__region region;
    const void *key;
    void *value;
};

/* The region that cancels code directly inside `region`, or NULL. */
static inline struct weft__region *weft__region_find_cancelled(struct weft__region *region)
{
    for (; region->shields == 0; region = region->outer) {
        /* Pairs with weft__region_cancel. */
        if (weft__load(&region->error, ACQUIRE))
            return region;
        if (region->role == WEFT__ROLE_BOUNDARY)
            break;
    }
    return NULL;
}

/* A short way to know that weft__region_find_cancelled would find nothing. */
static inline bool weft__region_is_plainly_live(const struct weft__region *region)
{
    return region->role == WEFT__ROLE_BOUNDARY && !weft__load(&region->error, RELAXED);
}

/* Any thread. The first error stays; says whether this was it. */
static inline bool weft__region_cancel(struct weft__region *region, int error)
{
    int16_t none = 0;

    /* Pairs with the load above, so that cancelled code sees why. */
    return weft__cas(&region->error, &none, (int16_t)error, RELEASE, RELAXED);
}

/* Notes that code in `inner` is being told of `cancelled`'s error, and gives that. */
int weft__region_tell(struct weft__region *inner, struct weft__region *cancelled);

/* A task's first frame holds the tokens of the regions that its call starts with, since the spawner
 * may release them before the task runs. Each does nothing for a frame that is not a region's. */
void weft__region_retain_tokens(weft__frame *first);
void weft__region_release_tokens(weft__frame *first);

/* Says whether a call that ended in `region` with `result` gave up because it was told to. */
bool weft__region_interrupted(const struct weft__region *region, const weft__function *function,
                              const void *result);
