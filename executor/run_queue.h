/* The tasks of one group that wait to run on one worker. Only this module knows the three queues.
 *
 * - `fresh` holds children, and parents that continue their work. The owner takes the newest.
 * - `ready` holds woken tasks. The owner takes the oldest, and never pops.
 * - `pinned` is a list that no thief sees. A ticket keeps arrival order between it and `ready`.
 *
 * Thieves take the oldest of either deque. All else is for the owner, unless it says otherwise. A
 * push returns the deque's new length, or 0 if it is full, and then the caller keeps the task. */
#pragma once

#include "base/counter.h"
#include "executor/policy/turns.h"
#include "executor/queue.h"

struct weft__run_queue {
    _Alignas(WEFT__CACHE_LINE) struct weft__queue fresh;
    _Alignas(WEFT__CACHE_LINE) struct weft__queue ready;

    _Alignas(WEFT__CACHE_LINE) struct weft__link *pinned, **pinned_end;
    unsigned turn;       /* counts picks, to give each kind of task its turn */
    unsigned batch_size; /* polls in a batch */
    struct weft__aging aging;

    /* These four let a woken task's children run before the next woken task does; see
     * weft__run_queue_admit_woken. A woken task is due when `turn` has no bit of the mask set. The
     * mask is 0 for one pick after such a task, which sends that pick down the slow path at no cost
     * to the others. */
    unsigned woken_mask;
    unsigned hold_began;
    int64_t end_before; /* the end of `fresh` before that task ran */
    bool is_holding;

    /* For executor/groups.c. */
    struct weft_group *group; /* constant */
    uint64_t debt;
    struct weft__counter polls, run_time;

    struct weft__ring_space first_rings[2];
};

void weft__run_queue_init(struct weft__run_queue *queue, struct weft_group *group);

/* Applies weft__queue_shrink to both deques. */
void weft__run_queue_shrink(struct weft__run_queue *queue, struct weft__heap *heap, bool fully);

static inline struct weft__task *weft__task_of(struct weft__link *link)
{
    return WEFT__CONTAINER(link, struct weft__task, link);
}

/* Any thread: the tasks that a thief could take. */
static inline size_t weft__run_queue_backlog(const struct weft__run_queue *queue)
{
    return weft__deque_length(&queue->fresh.deque) + weft__deque_length(&queue->ready.deque);
}

static inline bool weft__run_queue_is_empty(const struct weft__run_queue *queue)
{
    return !queue->pinned && weft__deque_is_empty(&queue->ready.deque) &&
           weft__deque_is_empty(&queue->fresh.deque);
}

/* These two grow a full deque from `heap`. */
static inline size_t weft__run_queue_push_fresh(struct weft__run_queue *queue,
                                                struct weft__heap *heap, struct weft__task *task)
{
    return weft__queue_push(&queue->fresh, heap, task);
}

static inline size_t weft__run_queue_push_ready(struct weft__run_queue *queue,
                                                struct weft__heap *heap, struct weft__task *task)
{
    return weft__queue_push(&queue->ready, heap, task);
}

/* These two never allocate. */
static inline size_t weft__run_queue_try_fresh(struct weft__run_queue *queue,
                                               struct weft__task *task)
{
    return weft__deque_push(&queue->fresh.deque, task);
}

static inline size_t weft__run_queue_try_ready(struct weft__run_queue *queue,
                                               struct weft__task *task)
{
    return weft__deque_push(&queue->ready.deque, task);
}

static inline void weft__run_queue_push_pinned(struct weft__run_queue *queue,
                                               struct weft__task *task)
{
    task->ticket = (uint32_t)weft__load(&queue->ready.deque.bottom, RELAXED);
    task->link.next = NULL;
    *queue->pinned_end = &task->link;
    queue->pinned_end = &task->link.next;
}

static inline bool weft__run_queue_has_pinned(const struct weft__run_queue *queue)
{
    return queue->pinned;
}

static inline bool weft__run_queue_has_fresh(const struct weft__run_queue *queue)
{
    return !weft__deque_is_empty(&queue->fresh.deque);
}

static inline size_t weft__run_queue_count_fresh(const struct weft__run_queue *queue)
{
    return weft__deque_length(&queue->fresh.deque);
}

static inline size_t weft__run_queue_count_ready(const struct weft__run_queue *queue)
{
    return weft__deque_length(&queue->ready.deque);
}

/* Returns the oldest of the fresh tasks, or NULL. */
static inline struct weft__task *weft__run_queue_take_oldest_fresh(struct weft__run_queue *queue)
{
    return weft__deque_shift(&queue->fresh.deque);
}

/* Returns any stealable task, or NULL. */
struct weft__task *weft__run_queue_take_stealable(struct weft__run_queue *queue);

/* Takes the next woken task, from `ready` or `pinned`. `pinned` must not be empty. */
struct weft__task *weft__run_queue_take_woken(struct weft__run_queue *queue, unsigned turn);

WEFT__INLINE struct weft__task *weft__run_queue_pick_woken(struct weft__run_queue *queue,
                                                           unsigned turn)
{
    return weft__likely(!queue->pinned) ? weft__deque_shift(&queue->ready.deque)
                                        : weft__run_queue_take_woken(queue, turn);
}

/* For a queue that has fresh tasks. Takes the woken task that goes ahead of them on this turn, or
 * returns NULL. */
struct weft__task *weft__run_queue_admit_woken(struct weft__run_queue *queue, unsigned turn);

/* Returns the task whose turn it is, or NULL. */
WEFT__INLINE struct weft__task *weft__run_queue_pick(struct weft__run_queue *queue, unsigned turn)
{
    struct weft__task *task;

    if (!weft__run_queue_has_fresh(queue))
        return weft__run_queue_pick_woken(queue, turn);
    if (!(turn & queue->woken_mask) &&
        (queue->pinned || !weft__deque_is_empty(&queue->ready.deque) || !queue->woken_mask) &&
        (task = weft__run_queue_admit_woken(queue, turn)))
        return task;
    task = weft__deque_pop(&queue->fresh.deque);
    return weft__likely(task) ? task : weft__run_queue_pick_woken(queue, turn);
}

/* The rest is for thieves. */

/* Where the two deques ended at some instant. A task that lies before the mark has been queued ever
 * since. */
struct weft__queue_mark {
    int64_t fresh, ready;
};

struct weft__queue_mark weft__run_queue_mark(const struct weft__run_queue *queue);
bool weft__run_queue_has_marked(const struct weft__run_queue *queue, struct weft__queue_mark mark);

/* Each takes up to `most` of the oldest tasks of its deque, and returns how many. */
size_t weft__run_queue_steal_ready(struct weft__run_queue *queue, void **tasks, size_t most);
size_t weft__run_queue_steal_fresh(struct weft__run_queue *queue, void **tasks, size_t most);
