/* A growable deque of tasks. It starts on a built-in ring, and takes larger rings from its worker's
 * heap. Only the owner may call these. */
#pragma once

#include "base/deque.h"
#include "task/task.h"

#define WEFT__FIRST_RING 256

struct weft__queue {
    struct weft__deque deque;
    struct weft__deque_ring *first_ring;
    struct weft__deque_ring *retired; /* old rings that a thief may still be reading */
};

/* Memory for a first ring. */
struct weft__ring_space {
    _Alignas(WEFT__CACHE_LINE) char bytes[sizeof(struct weft__deque_ring) +
                                          WEFT__FIRST_RING * sizeof(void *)];
};

void weft__queue_init(struct weft__queue *queue, struct weft__ring_space *space);

/* Returns false without memory. */
bool weft__queue_grow(struct weft__queue *queue, struct weft__heap *heap);

/* Moves an empty queue back to its built-in ring if the present ring is very large, and frees old
 * rings. With `fully`, it does so for a ring of any size, and waits for thieves to leave the old
 * rings. */
void weft__queue_shrink(struct weft__queue *queue, struct weft__heap *heap, bool fully);

/* Returns the new length, or 0 without memory. */
static inline size_t weft__queue_push(struct weft__queue *queue, struct weft__heap *heap,
                                      struct weft__task *task)
{
    size_t length = weft__deque_push(&queue->deque, task);

    if (weft__unlikely(length == 0) && weft__queue_grow(queue, heap))
        length = weft__deque_push(&queue->deque, task);
    return length;
}
