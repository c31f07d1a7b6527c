/* Growing and shrinking a worker's deques. */
#include "executor/queue.h"

#include "base/thread.h"

enum {
    /* Rings up to this size are kept, so that an ordinary change in load calls no allocator. */
    MODEST_CAPACITY = 16384
};

static size_t ring_size(size_t capacity)
{
    return sizeof(struct weft__deque_ring) + capacity * sizeof(void *);
}

void weft__queue_init(struct weft__queue *queue, struct weft__ring_space *space)
{
    struct weft__deque_ring *ring = (struct weft__deque_ring *)(void *)space;

    ring->capacity = WEFT__FIRST_RING;
    *queue = (struct weft__queue){.deque.ring = ring, .first_ring = ring};
}

static void free_retired(struct weft__queue *queue, struct weft__heap *heap)
{
    if (!queue->retired || !weft__deque_is_quiet(&queue->deque))
        return;
    for (struct weft__deque_ring *ring; (ring = queue->retired);) {
        queue->retired = ring->next_retired;
        weft__free(heap, ring, ring_size(ring->capacity));
    }
}

static void move_to(struct weft__queue *queue, struct weft__deque_ring *ring)
{
    struct weft__deque_ring *old = weft__deque_replace(&queue->deque, ring);

    if (old != queue->first_ring) {
        old->next_retired = queue->retired;
        queue->retired = old;
    }
}

static size_t capacity_of(const struct weft__queue *queue)
{
    return weft__load(&queue->deque.ring, RELAXED)->capacity;
}

bool weft__queue_grow(struct weft__queue *queue, struct weft__heap *heap)
{
    size_t capacity = 2 * capacity_of(queue);
    struct weft__deque_ring *ring = weft__allocate(heap, ring_size(capacity));

    if (!ring)
        return false;
    ring->capacity = capacity;
    move_to(queue, ring);
    free_retired(queue, heap);
    return true;
}

void weft__queue_shrink(struct weft__queue *queue, struct weft__heap *heap, bool fully)
{
    if (capacity_of(queue) > (fully ? WEFT__FIRST_RING : MODEST_CAPACITY) &&
        weft__deque_length(&queue->deque) == 0)
        move_to(queue, queue->first_ring);
    free_retired(queue, heap);
    while (fully && queue->retired) {
        weft__thread_yield();
        free_retired(queue, heap);
    }
}
