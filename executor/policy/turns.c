/* The constants of a worker's turns. */
#include "executor/policy/turns.h"

#include <limits.h>

enum {
    SLICE = 500000,
    /* A foreground task waits for at most one background slice. At this length, the loop's own
     * overhead is a few percent. */
    BACKGROUND_SLICE = 40000,
    BACKGROUND_DIVISOR = 128,

    OLDEST_EVERY = 128,
    FEW_CHILDREN = 256,
    MOST_DOUBLINGS = 12,
};

bool weft__policy_group_precedes(uint64_t debt, bool is_background, uint64_t best_debt)
{
    return debt < best_debt || (debt == best_debt && !is_background);
}

uint64_t weft__policy_group_charge(int64_t elapsed, unsigned weight, bool is_background)
{
    /* The scale keeps the quotient exact enough at the greatest weight. */
    return (uint64_t)elapsed * 1024 * (is_background ? BACKGROUND_DIVISOR : 1) / weight;
}

int64_t weft__policy_slice(bool is_background)
{
    return is_background ? BACKGROUND_SLICE : SLICE;
}

unsigned weft__policy_next_batch_size(unsigned batch_size, unsigned ran, int64_t elapsed,
                                      int64_t slice)
{
    /* A batch aims short of the slice, to leave room for uneven tasks. */
    int64_t target = slice - slice / 5;
    /* Shrink at once, but grow by steps and only after a full batch: a few cheap tasks say little
     * about the next hundred. */
    unsigned next = ran >= batch_size ? 2 * batch_size : batch_size;

    if (ran == 0)
        return batch_size;
    if (next > WEFT__MAX_BATCH_SIZE)
        next = WEFT__MAX_BATCH_SIZE;
    if (next * elapsed > ran * target)
        next = (unsigned)(ran * target / elapsed);
    return next > 0 ? next : 1;
}

unsigned weft__policy_event_limit(unsigned ran, size_t backlog)
{
    enum {
        /* A request takes two polls, to receive and to send, so this leaves half for the
         * backlog. */
        POLLS_FOR_AN_EVENT = 4,
        /* A batch with fewer polls has long ones, beside which a cache miss on a buffer costs
         * nothing. */
        FEWEST_POLLS = 32,
    };

    return ran >= FEWEST_POLLS && backlog >= ran ? ran / POLLS_FOR_AN_EVENT : UINT_MAX;
}

bool weft__policy_oldest_is_due(const struct weft__aging *aging, unsigned polls)
{
    return polls - aging->last_turn >= OLDEST_EVERY + aging->gap;
}

void weft__policy_oldest_ran(struct weft__aging *aging, unsigned polls, size_t waiting,
                             bool has_spawned)
{
    if (waiting < FEW_CHILDREN) {
        aging->doublings = 0;
        aging->widest = 0;
    } else if (has_spawned && waiting > aging->widest) {
        aging->doublings += aging->doublings < MOST_DOUBLINGS;
        aging->widest = waiting;
    }
    aging->last_turn = polls;
    aging->gap = has_spawned ? (OLDEST_EVERY << aging->doublings) - OLDEST_EVERY : 0;
}
