/* A task's chain of regions: entering and leaving a region, and linking it. Only the task itself
 * calls these functions.
 *
 * A linked region observes the region outside it, so a canceller reaches it without the task's help
 * (observer.h). Only a linked region or a task's root can be observed in turn. To link a region,
 * the task:
 *
 * 1. Links each unlinked region outside it, outermost first. So the links of a task form a tree
 *    that grows from its root.
 * 2. Stores the earliest deadline and the innermost task-local binding in the link. Later searches,
 *    including those of child tasks, stop at that summary.
 * 3. Starts the region's timer if it has a deadline. Otherwise the timer would start only when the
 *    task suspends, and a child could outlast the deadline.
 * 4. Adds the link to the outer region's observers, unless a shield or a running clean-up section
 *    lies between the two.
 *
 * A region stays linked until it ends. */
#pragma once

#include "task/observer.h"
#include "task/timer.h"

/* A strand that runs inside another strand of the same task: a branch, or a generator's
 * producer. */
struct weft__nested_strand {
    struct weft__link_slot slot;
    struct weft__strand strand;
};

enum {
    /* A chain is linked once it is this deep, to keep searches short. The limit is lower where a
     * nested strand begins. So the few regions directly around a branch's call stay unlinked, and a
     * search from that call finds at once that the branch has lost. */
    WEFT__DEEPEST_UNDER_STRAND = 8,
    WEFT__DEEPEST_UNLINKED = 24,
};

/* Links `region` and those outside it, so that it can be observed. Returns false if memory runs
 * out. */
bool weft__region_link(struct weft__context *here, struct weft__region *region);

/* Links `region` using the caller's `link`. The outer region must be linked already, or be a task's
 * root. */
void weft__region_link_into(struct weft__context *here, struct weft__region *region,
                            struct weft__region_link *link);

/* Undoes weft__region_link_into. */
void weft__region_unlink(struct weft__context *here, struct weft__region *region);

/* The slow paths of weft__depth_inside and weft__region_leave. */
void weft__region_shorten(struct weft__context *here, struct weft__region *region);
void weft__region_leave_linked(struct weft__context *here, struct weft__region *region);

/* Gives the depth of a region that is about to be entered in `outer`. If the chain has reached
 * `deepest`, it links the chain first. */
static inline unsigned weft__depth_inside(struct weft__context *here, struct weft__region *outer,
                                          unsigned deepest)
{
    if (weft__unlikely(outer->depth >= deepest))
        weft__region_shorten(here, outer);
    return outer->depth + 1U;
}

/* Begins a strand inside the innermost region of the running strand. */
static inline void weft__nested_strand_init(struct weft__context *here,
                                            struct weft__nested_strand *nested, weft__frame *frame,
                                            enum weft__region_role role)
{
    struct weft__region *outer = here->strand->region;
    unsigned depth = weft__depth_inside(here, outer, WEFT__DEEPEST_UNDER_STRAND);

    nested->slot.link = NULL;
    nested->strand.frame = frame;
    nested->strand.region = &nested->strand.root;
    nested->strand.root = (struct weft__region){
        .outer = outer, .role = (uint8_t)role, .location = WEFT__LOCATION_STRAND, .depth = depth};
}

/* Call this when the code in a frame's or a nested strand's region has ended. */
static inline void weft__region_leave(struct weft__context *here, struct weft__region *region)
{
    if (weft__unlikely(region->is_linked))
        weft__region_leave_linked(here, region);
}

/* Starts a deadline's timer, unless it has been started or the deadline is WEFT__NEVER. */
static inline void weft__region_start_timer(struct weft__context *here,
                                            struct weft__timed_region *timed)
{
    if (!timed->region.has_timer && timed->timer.deadline != WEFT__NEVER) {
        timed->region.has_timer = true;
        weft__timer_start(here, &timed->timer, true);
    }
}

/* Prepares `child` for an await in `region`. A clean-up section that is running there shields the
 * child, but `ignored_sections` of them do not count. If there is no memory to link the region,
 * only weft__awaited_child_check_cancel cancels the child. */
void weft__awaited_child_begin(struct weft__context *here, struct weft__awaited_child *child,
                               struct weft__region *region, unsigned ignored_sections);

/* Call this before each wait for the child. If the child could not observe its region and the
 * awaiting code is cancelled, this cancels the child. */
void weft__awaited_child_check_cancel(struct weft__context *here,
                                      struct weft__awaited_child *child);

/* Call this once the child has ended, or is sure never to exist. If an awaitable in the child
 * returned a cancellation error, that is recorded as reported in the awaiting code too. */
void weft__awaited_child_end(struct weft__context *here, struct weft__awaited_child *child,
                             struct weft__region *region);
