/* The deque's rare paths: stealing, and changing its ring. */
#include "base/deque.h"

size_t weft__deque_steal(struct weft__deque *deque, void **items, size_t most)
{
    weft__fetch_add(&deque->thieves, 1, RELAXED);
    /* Pairs with the compare-and-swap that wrote `top`, so that the `bottom` read below is no older
     * than the one that its writer saw. */
    int64_t top = weft__load(&deque->top, ACQUIRE);
    /* Pairs with the fences in weft__deque_pop and weft__deque_is_quiet. */
    weft__fence(SEQ_CST);
    /* Pairs with the owner's stores of `bottom`. */
    int64_t length = weft__load(&deque->bottom, ACQUIRE) - top;
    size_t count = length <= 0 ? 0 : (size_t)length < most ? (size_t)length : most;

    if (count > 0) {
        /* Pairs with the store in weft__deque_replace. */
        struct weft__deque_ring *ring = weft__load(&deque->ring, ACQUIRE);

        for (size_t i = 0; i < count; i++)
            items[i] = weft__load(weft__deque_slot(ring, top + (int64_t)i), RELAXED);
        /* Ordered against the fence in weft__deque_pop, and releases the slots to a push. */
        if (!weft__cas(&deque->top, &top, top + (int64_t)count, SEQ_CST, RELAXED))
            count = 0;
    }
    /* Pairs with the load in weft__deque_is_quiet. */
    weft__fetch_sub(&deque->thieves, 1, RELEASE);
    return count;
}

struct weft__deque_ring *weft__deque_replace(struct weft__deque *deque,
                                             struct weft__deque_ring *ring)
{
    struct weft__deque_ring *old = weft__load(&deque->ring, RELAXED);
    int64_t bottom = weft__load(&deque->bottom, RELAXED);

    /* Pairs with a thief's compare-and-swap of `top`, as in weft__deque_push. */
    for (int64_t at = weft__load(&deque->top, ACQUIRE); at < bottom; at++)
        weft__store(weft__deque_slot(ring, at), weft__load(weft__deque_slot(old, at), RELAXED),
                    RELAXED);
    /* Pairs with a thief's load of the ring. */
    weft__store(&deque->ring, ring, RELEASE);
    return old;
}

bool weft__deque_is_quiet(struct weft__deque *deque)
{
    /* Pairs with a thief's fence: either it is counted here, or it sees the new ring. */
    weft__fence(SEQ_CST);
    /* Pairs with the release of a thief that leaves. */
    return weft__load(&deque->thieves, ACQUIRE) == 0;
}
