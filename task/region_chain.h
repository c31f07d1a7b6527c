/* A task's chain of regions: entering and leaving one, linking it, and reading what holds in it.
 *
 * Linking a region links every region outside it, each only once. So the links of a task form a
 * tree from its root, and no look passes more than a few regions before it meets a link's summary.
 * Linking a deadline starts its timer, which would otherwise wait until the task suspends. */
#pragma once

#include "task/observer.h"
#include "task/timer.h"

/* A strand that runs inside another of the same task. */
struct weft__nested_strand {
    struct weft__link_slot slot;
    struct weft__strand strand;
};

enum {
    /* A side strand links at a lesser depth than a frame does. So the few regions directly around a
     * branch's call stay unlinked, and hear at once that the branch has lost. */
    WEFT__DEEPEST_UNDER_STRAND = 8,
    WEFT__DEEPEST_UNLINKED = 24,
};

/* The task. Makes `region` fit to be observed. Returns false without memory. */
bool weft__region_link(struct weft__context *here, struct weft__region *region);

/* The same, into `link`, for a region whose outer one is fit already. */
void weft__region_link_into(struct weft__context *here, struct weft__region *region,
                            struct weft__region_link *link);

/* Undoes weft__region_link_into. */
void weft__region_unlink(struct weft__context *here, struct weft__region *region);

/* For the two below. */
void weft__region_shorten(struct weft__context *here, struct weft__region *region);
void weft__region_leave_linked(struct weft__context *here, struct weft__region *region);

/* Gives the depth for a region that is about to be entered in `outer`. */
static inline unsigned weft__depth_inside(struct weft__context *here, struct weft__region *outer,
                                          unsigned deepest)
{
    if (weft__unlikely(outer->depth >= deepest))
        weft__region_shorten(here, outer);
    return outer->depth + 1U;
}

/* Begins a strand in the running one's innermost region. */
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

/* The task, when the code in a frame's or a side strand's region has ended. */
static inline void weft__region_leave(struct weft__context *here, struct weft__region *region)
{
    if (weft__unlikely(region->is_linked))
        weft__region_leave_linked(here, region);
}

/* The task. Does nothing if the timer has been started, or the deadline is never. */
static inline void weft__region_start_timer(struct weft__context *here,
                                            struct weft__timed_region *timed)
{
    if (!timed->region.has_timer && timed->timer.deadline != WEFT__NEVER) {
        timed->region.has_timer = true;
        weft__timer_start(here, &timed->timer, true);
    }
}

/* The task. Begins a ward for an await in `region`, leaving out some of the clean-up sections that
 * are running there. Without memory the ward hears only through weft__awaited_child_check_cancel.
 */
void weft__awaited_child_begin(struct weft__context *here, struct weft__awaited_child *child,
                               struct weft__region *region, unsigned ignored_sections);

/* The task, each time that it is about to wait for the child. */
void weft__awaited_child_check_cancel(struct weft__context *here,
                                      struct weft__awaited_child *child);

/* The task, once the child has ended or is sure never to exist. If the child was told of a
 * cancellation, that counts as told in the awaiting code too. */
void weft__awaited_child_end(struct weft__context *here, struct weft__awaited_child *child,
                             struct weft__region *region);
