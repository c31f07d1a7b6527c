/* The pooled buffers that one ring offers the kernel for receives. The ring's lock guards it.
 *
 * A buffer that the kernel fills leaves for good, and the owner puts another in its place. So slow
 * consumers make the pool grow, but never starve other connections. */
#pragma once

#include "base/hints.h"

#include <weft/buffer.h>

#define WEFT__RECEIVE_GROUP 0

struct weft__uring;

struct weft__buffer_ring {
    struct weft__offers *offers; /* NULL until the first shortage */
    unsigned next;               /* the slot to fill, before masking */
    unsigned stock, wanted;
    bool is_refused;
};

/* The owner. */
void weft__buffer_ring_refill(struct weft__buffer_ring *buffers);

static inline void weft__buffer_ring_restock(struct weft__buffer_ring *buffers)
{
    if (buffers->stock < buffers->wanted)
        weft__buffer_ring_refill(buffers);
}

/* Offers one more from the next restock on. */
void weft__buffer_ring_want_more(struct weft__buffer_ring *buffers);

/* Starts to load what weft__buffer_ring_collect will give. */
void weft__buffer_ring_warm(const struct weft__buffer_ring *buffers, unsigned slot);

/* Takes out the buffer that a completion names. */
weft_buffer *weft__buffer_ring_collect(struct weft__buffer_ring *buffers, unsigned slot);

/* The owner, without the lock, after a receive found no buffer. Offers more from now on, and says
 * whether there is any on offer. */
bool weft__buffer_ring_meet_shortage(struct weft__uring *ring);

/* After the ring has gone. The buffers go with their pool. */
void weft__buffer_ring_destroy(struct weft__buffer_ring *buffers);
