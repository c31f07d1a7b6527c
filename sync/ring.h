/* A channel's values, oldest first, in a circular array. The channel's lock guards it. */
#pragma once

#include "base/atomics.h"
#include "base/hints.h"

#include <string.h>

struct weft__ring {
    char *head, *tail; /* the oldest value, and the first free slot */
    size_t length, slots;
    size_t size; /* of a value; constant */
    char *start, *end;
};

static inline void weft__ring_place(struct weft__ring *ring, void *memory, size_t slots)
{
    ring->head = ring->tail = ring->start = memory;
    ring->end = ring->start + slots * ring->size;
    ring->length = 0;
    ring->slots = slots;
}

static inline void weft__ring_copy(const struct weft__ring *ring, void *to, const void *from)
{
    weft__note_read(from);
    weft__note_write(to);
    if (weft__likely(ring->size == sizeof(uint64_t)))
        memcpy(to, from, sizeof(uint64_t));
    else if (ring->size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else
        memcpy(to, from, ring->size);
}

static inline char *weft__ring_after(const struct weft__ring *ring, char *slot)
{
    return slot + ring->size == ring->end ? ring->start : slot + ring->size;
}

static inline void weft__ring_push(struct weft__ring *ring, const void *value)
{
    char *slot = ring->tail;

    ring->tail = weft__ring_after(ring, slot);
    ring->length++;
    weft__ring_copy(ring, slot, value);
}

/* Gives the oldest value, which lasts until the next push. */
static inline void *weft__ring_shift(struct weft__ring *ring)
{
    char *slot = ring->head;

    ring->head = weft__ring_after(ring, slot);
    ring->length--;
    return slot;
}

/* The value that is `index` places after the oldest. */
static inline void *weft__ring_at(const struct weft__ring *ring, size_t index)
{
    size_t offset = index * ring->size, before_end = (size_t)(ring->end - ring->head);

    return offset < before_end ? ring->head + offset : ring->start + (offset - before_end);
}
