/* A Chase-Lev deque. Its owner pushes and pops at the bottom; any thread takes from the top.
 *
 * The deque never allocates. Its owner hands it a ring of another size, and frees the old one once
 * weft__deque_is_quiet says that no thief can still be reading it. */
#pragma once

#include "base/atomics.h"
#include "base/hints.h"

struct weft__deque_ring {
    size_t capacity; /* a power of two */
    struct weft__deque_ring *next_retired;
    WEFT__ATOMIC(void *) slots[];
};

struct weft__deque {
    WEFT__ATOMIC(int64_t) top;
    WEFT__ATOMIC(int64_t) bottom;
    WEFT__ATOMIC(struct weft__deque_ring *) ring;
    WEFT__ATOMIC(uint32_t) thieves; /* threads that may hold a pointer to a ring */
};

static inline void **weft__deque_slot(struct weft__deque_ring *ring, int64_t position)
{
    weft__note_read(&ring->capacity);
    return &ring->slots[(size_t)position & (ring->capacity - 1)];
}

/* Exact for the owner while nobody steals, and a hint otherwise. */
static inline size_t weft__deque_length(const struct weft__deque *deque)
{
    int64_t length = weft__load(&deque->bottom, RELAXED) - weft__load(&deque->top, RELAXED);

    return length > 0 ? (size_t)length : 0;
}

static inline bool weft__deque_is_empty(const struct weft__deque *deque)
{
    return weft__load(&deque->bottom, RELAXED) <= weft__load(&deque->top, RELAXED);
}

/* Owner only. Returns the new length, or 0 if the ring is full. */
static inline size_t weft__deque_push(struct weft__deque *deque, void *item)
{
    struct weft__deque_ring *ring = weft__load(&deque->ring, RELAXED);
    int64_t bottom = weft__load(&deque->bottom, RELAXED);
    /* Pairs with a thief's compare-and-swap of `top`, so that the thief has finished reading the
     * slot that this push reuses. */
    size_t length = (size_t)(bottom - weft__load(&deque->top, ACQUIRE));

    if (weft__unlikely(length == ring->capacity))
        return 0;
    weft__store(weft__deque_slot(ring, bottom), item, RELAXED);
    /* Pairs with a thief's load of `bottom`, and publishes the item. */
    weft__store(&deque->bottom, bottom + 1, RELEASE);
    weft__assume(length < SIZE_MAX);
    return length + 1;
}

/* Owner only. Returns the newest item, or NULL. */
static inline void *weft__deque_pop(struct weft__deque *deque)
{
    int64_t last = weft__load(&deque->bottom, RELAXED) - 1;

    if (last < weft__load(&deque->top, RELAXED))
        return NULL;
    /* A thief may read this store instead of a push's, so it too must publish the items. */
    weft__store(&deque->bottom, last, RELEASE);
    /* Pairs with the fence in weft__deque_steal: the two cannot both miss each other. */
    weft__fence(SEQ_CST);

    int64_t top = weft__load(&deque->top, RELAXED);
    void *item = weft__load(weft__deque_slot(weft__load(&deque->ring, RELAXED), last), RELAXED);

    if (weft__likely(top < last))
        return item;
    if (top > last || !weft__cas(&deque->top, &top, last + 1, SEQ_CST, RELAXED))
        item = NULL;
    weft__store(&deque->bottom, last + 1, RELAXED);
    return item;
}

/* Owner only. Returns the oldest item, or NULL. */
static inline void *weft__deque_shift(struct weft__deque *deque)
{
    struct weft__deque_ring *ring = weft__load(&deque->ring, RELAXED);
    int64_t bottom = weft__load(&deque->bottom, RELAXED), top = weft__load(&deque->top, RELAXED);

    while (weft__likely(top < bottom)) {
        /* Only the owner writes slots, so this compare-and-swap needs no ordering. */
        if (weft__likely(weft__cas(&deque->top, &top, top + 1, RELAXED, RELAXED)))
            return weft__load(weft__deque_slot(ring, top), RELAXED);
    }
    return NULL;
}

/* Any thread. Takes up to `most` of the oldest items in one step, and returns how many: 0 if there
 * are none or another thread took them first. `most` must be 1 for a deque whose owner ever
 * pops. */
size_t weft__deque_steal(struct weft__deque *deque, void **items, size_t most);

/* Owner only. Moves the items to `ring`, which must hold them, and returns the old ring. */
struct weft__deque_ring *weft__deque_replace(struct weft__deque *deque,
                                             struct weft__deque_ring *ring);

/* Owner only. Returns whether the rings replaced so far may be freed. */
bool weft__deque_is_quiet(struct weft__deque *deque);
