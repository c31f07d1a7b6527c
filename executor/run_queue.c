/* A run queue's rarer paths, and what thieves do with one. */
#include "executor/run_queue.h"

void weft__run_queue_init(struct weft__run_queue *queue, struct weft_group *group)
{
    memset(queue, 0, offsetof(struct weft__run_queue, first_rings));
    weft__queue_init(&queue->fresh, &queue->first_rings[0]);
    weft__queue_init(&queue->ready, &queue->first_rings[1]);
    queue->pinned_end = &queue->pinned;
    queue->batch_size = WEFT__FIRST_BATCH_SIZE;
    queue->woken_mask = WEFT__WOKEN_EVERY - 1;
    queue->group = group;
}

void weft__run_queue_shrink(struct weft__run_queue *queue, struct weft__heap *heap, bool fully)
{
    weft__queue_shrink(&queue->fresh, heap, fully);
    weft__queue_shrink(&queue->ready, heap, fully);
}

struct weft__task *weft__run_queue_take_stealable(struct weft__run_queue *queue)
{
    struct weft__task *task = weft__deque_shift(&queue->ready.deque);

    return task ? task : weft__deque_shift(&queue->fresh.deque);
}

struct weft__task *weft__run_queue_take_woken(struct weft__run_queue *queue, unsigned turn)
{
    struct weft__link *link = queue->pinned;
    uint32_t served = (uint32_t)weft__load(&queue->ready.deque.top, RELAXED);
    bool pinned_is_next = (int32_t)(served - weft__task_of(link)->ticket) >= 0;
    unsigned phase = turn % WEFT__PINNED_EVERY;

    /* Arrival order decides, except that `ready` and `pinned` each get one turn in every
     * WEFT__PINNED_EVERY. So a long queue of one kind cannot hold up the other. */
    if (phase == WEFT__PINNED_EVERY / 2 || (!pinned_is_next && phase != 0)) {
        struct weft__task *task = weft__deque_shift(&queue->ready.deque);

        if (task)
            return task;
    }
    if (!(queue->pinned = link->next))
        queue->pinned_end = &queue->pinned;
    return weft__task_of(link);
}

_Static_assert((WEFT__WOKEN_EVERY & (WEFT__WOKEN_EVERY - 1)) == 0, "a mask picks the turns");

struct weft__task *weft__run_queue_admit_woken(struct weft__run_queue *queue, unsigned turn)
{
    int64_t end = weft__load(&queue->fresh.deque.bottom, RELAXED);

    /* The previous pick was a woken task. If it spawned, its children now hold off the next woken
     * task until they have run, or for WEFT__LONGEST_HOLD picks. */
    if (queue->woken_mask == 0) {
        queue->woken_mask = WEFT__WOKEN_EVERY - 1;
        queue->is_holding = end > queue->end_before;
        queue->hold_began = turn;
        return NULL;
    }
    if (queue->is_holding && end > queue->end_before &&
        turn - queue->hold_began < WEFT__LONGEST_HOLD)
        return NULL;
    queue->woken_mask = 0;
    queue->end_before = end;
    return weft__run_queue_pick_woken(queue, turn);
}

struct weft__queue_mark weft__run_queue_mark(const struct weft__run_queue *queue)
{
    return (struct weft__queue_mark){weft__load(&queue->fresh.deque.bottom, RELAXED),
                                     weft__load(&queue->ready.deque.bottom, RELAXED)};
}

/* Newer tasks can reuse the positions of those that the owner has popped. But the owner advances
 * `top` when it pops the last task, so a deque that has run empty since the mark is not mistaken
 * for one that waited. */
static bool holds_task_before(const struct weft__deque *deque, int64_t end)
{
    return weft__load(&deque->top, RELAXED) < end && !weft__deque_is_empty(deque);
}

bool weft__run_queue_has_marked(const struct weft__run_queue *queue, struct weft__queue_mark mark)
{
    return holds_task_before(&queue->fresh.deque, mark.fresh) ||
           holds_task_before(&queue->ready.deque, mark.ready);
}

size_t weft__run_queue_steal_ready(struct weft__run_queue *queue, void **tasks, size_t most)
{
    struct weft__deque *deque = &queue->ready.deque;

    return most == 0 || weft__deque_is_empty(deque) ? 0 : weft__deque_steal(deque, tasks, most);
}

size_t weft__run_queue_steal_fresh(struct weft__run_queue *queue, void **tasks, size_t most)
{
    struct weft__deque *deque = &queue->fresh.deque;
    size_t count = 0;

    /* The owner pops from this deque, so weft__deque_steal may take only one task at a time. */
    while (count < most && !weft__deque_is_empty(deque) &&
           weft__deque_steal(deque, &tasks[count], 1))
        count++;
    return count;
}
