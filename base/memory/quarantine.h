/* Freed blocks of one size that wait before they are used again, so that a memory checker can still
 * report a stale pointer to them. None waits unless weft__memory_is_checked.
 *
 * Zero is empty. Any thread may use one. */
#pragma once

#include "base/inbox.h"
#include "base/lock.h"

struct weft__quarantine {
    struct weft__lock lock; /* guards the rest */
    bool is_closed;
    size_t count;
    struct weft__link *oldest, *newest;
};

/* How many blocks of `size` bytes wait: 1,024, or 4 MiB of them if that is fewer. */
size_t weft__quarantine_capacity(size_t size);

/* Takes in a block, and returns the one to free in its stead: NULL until the quarantine is full,
 * then the oldest. A closed quarantine gives the same block back. */
struct weft__link *weft__quarantine_swap(struct weft__quarantine *quarantine,
                                         struct weft__link *link, size_t size);

/* Returns the chain of all that wait. */
struct weft__link *weft__quarantine_close(struct weft__quarantine *quarantine);
