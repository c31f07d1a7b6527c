/* Cancellation regions, which nest as the calls that they wrap do.
 *
 * A canceller, on any thread, sets a region's error and interrupts its task. Awaitables look
 * outwards from their strand's innermost region each time they run, so entering and leaving a
 * region normally takes no atomic step.
 *
 * Looking outwards fails in two cases: another task depends on the region and must not wait for
 * this one to run, or the chain is so long that each look is dear. Then the regions are linked, and
 * the canceller carries the error inwards; observer.h tells how. A look ends at a linked region. */
#pragma once

#include "base/atomics.h"

#include <stddef.h>
#include <weft/detail/frame.h>

enum weft__region_role {
    WEFT__ROLE_PLAIN,
    WEFT__ROLE_BRANCH,   /* the root of a select's or join-all's strand */
    WEFT__ROLE_DEADLINE, /* first in a struct weft__timed_region */
    WEFT__ROLE_BINDING,  /* first in a struct weft__binding_region */
    WEFT__ROLE_BOUNDARY, /* a shield or a task's root: a look for an error ends here */
};

/* Where a region lives, which tells where its link is kept. */
enum weft__region_location {
    WEFT__LOCATION_TASK,       /* a task's root, which has no link */
    WEFT__LOCATION_CHILD_TASK, /* the same, of a task that is cancelled when `outer` is */
    WEFT__LOCATION_FRAME,      /* directly after a struct weft__link_slot */
    WEFT__LOCATION_STRAND,     /* the root of a struct weft__nested_strand */
};

/* The state of a live region is the address of its first observer, or 0. That of a cancelled one
 * is its error, negated and shifted, with these bits. */
enum {
    WEFT__REGION_CANCELLED = 1 << 0,
    WEFT__REGION_INHERITED = 1 << 1, /* the error came through the link from `outer` */
    WEFT__REGION_ERROR_SHIFT = 2,
};

struct weft__region {
    /* Constant, so the task's descendants may read them. */
    struct weft__region *outer;
    uint8_t role;
    uint8_t location;

    /* The task's. */
    int16_t reported_error;         /* the error that reached code inside, or 0 */
    uint32_t running_cleanups : 24; /* clean-up sections running directly inside */
    uint32_t depth : 6;             /* about how many regions a look from here passes */
    uint32_t is_linked : 1;
    uint32_t has_timer : 1; /* a deadline's timer has been started */

    WEFT__ATOMIC(uintptr_t) state;
};

struct weft__binding_region {
    struct weft__region region;
    const void *key;
    void *value;
};

static inline int weft__error_in_state(uintptr_t state)
{
    return state & WEFT__REGION_CANCELLED ? -(int)(state >> WEFT__REGION_ERROR_SHIFT) : 0;
}

static inline uintptr_t weft__state_for_error(int error)
{
    return (uintptr_t)-error << WEFT__REGION_ERROR_SHIFT | WEFT__REGION_CANCELLED;
}

/* The region that cancels code directly inside `region`, or NULL. */
static inline struct weft__region *weft__region_find_cancelled(struct weft__region *region)
{
    for (; region->running_cleanups == 0; region = region->outer) {
        /* Pairs with weft__region_set_cancelled. */
        if (weft__load(&region->state, ACQUIRE) & WEFT__REGION_CANCELLED)
            return region;
        if (region->role == WEFT__ROLE_BOUNDARY || region->is_linked)
            break;
    }
    return NULL;
}

/* A short way to know that weft__region_find_cancelled would find nothing. */
static inline bool weft__region_is_live_boundary(const struct weft__region *region)
{
    return region->role == WEFT__ROLE_BOUNDARY &&
           !(weft__load(&region->state, RELAXED) & WEFT__REGION_CANCELLED);
}

/* Any thread. Gives the region a cancelled state unless it has one, and returns the state that it
 * had. If that names observers, the caller must tell them. */
static inline uintptr_t weft__region_set_cancelled(struct weft__region *region, uintptr_t cancelled)
{
    uintptr_t seen = 0;

    /* The release pairs with the load in weft__region_find_cancelled, so that cancelled code sees
     * why. The acquire pairs with the release that published the observers. */
    while (!weft__cas(&region->state, &seen, cancelled, ACQ_REL, RELAXED) &&
           !(seen & WEFT__REGION_CANCELLED)) {
    }
    return seen;
}

/* Any thread that knows the region to be alive, and holds no scope's lock. Cancels the region and
 * all that observes it. The first error stays; says whether this was it, in which case the caller
 * interrupts the region's task. observer.c defines this. */
bool weft__region_cancel(struct weft__region *region, int error);

/* Notes that code in `inner` is being told of `cancelled`'s error, and gives that. */
int weft__region_report_error(struct weft__region *inner, struct weft__region *cancelled);
