/* A deque of tasks that starts on a ring of its own and grows from its worker's heap.
 * Only the owner may call these. */
#pragma once

#include "base/deque.h"
#include "task/task.h"

#define WEFT__FIRST_RING 256

struct weft__queue {
    struct weft__deque deque;
    struct weft__deque_ring *first_ring;
    struct weft__deque_ring *retired; /* waiting for thieves to leave */
};

/* Memory for a first ring. */
struct weft__ring_space {
    _Alignas(WEFT__CACHE_LINE) char bytes[sizeof(struct weft__deque_ring) +
                                          WEFT__FIRST_RING * sizeof(void *)];
};

void weft__queue_init(struct weft__queue *queue, struct weft__ring_space *space);

/* Returns false without memory. */
bool weft__queue_grow(struct weft__queue *queue, struct weft__heap *heap);

/* Gives back what a burst made an empty queue take. With `fully`, even a modest ring. */
void weft__queue_shrink(struct weft__queue *queue, struct weft__heap *heap, bool fully);

/* Gives the new length, or 0 without memory. */
static inline size_t weft__queue_push(struct weft__queue *queue, struct weft__heap *heap,
                                      struct weft__task *task)
{
    size_t length = weft__deque_push(&queue->deque, task);

    if (weft__unlikely(length == 0) && weft__queue_grow(queue, heap))
        length = weft__deque_push(&queue->deque, task);
    return length;
}
