/* Which task runs next, and what happens after its poll. */
#include "executor/batch.h"

/* Fresh children go first, but each other source has a turn that it cannot lose. */
enum {
    WOKEN_EVERY = 4,
    PINNED_EVERY = 32,
    OLDEST_EVERY = 128
};

void weft__worker_sink_inboxes(struct weft__worker *worker)
{
    for (struct weft__link *link = weft__inbox_take(&worker->pinned_inbox), *next; link;
         link = next) {
        next = link->next;
        weft__task_warm(link);
        weft__worker_push_pinned(worker, weft__task_of(link));
    }
    for (struct weft__link *link = weft__inbox_take(&worker->injector), *next; link; link = next) {
        next = link->next;
        weft__task_warm(link);
        if (weft__queue_push(&worker->ready, worker->context.heap, weft__task_of(link)))
            continue;
        /* There is no memory to grow, so the rest wait where they were. */
        for (; link; link = next) {
            next = link->next;
            weft__inbox_push(&worker->injector, link);
        }
    }
}

static struct weft__task *take_pinned(struct weft__worker *worker)
{
    struct weft__link *link = worker->pinned;

    if (!(worker->pinned = link->next))
        worker->pinned_end = &worker->pinned;
    return weft__task_of(link);
}

WEFT__INLINE struct weft__task *take_woken(struct weft__worker *worker, unsigned turn)
{
    if (weft__likely(!worker->pinned))
        return weft__deque_shift(&worker->ready.deque);

    uint32_t served = (uint32_t)weft__load(&worker->ready.deque.top, RELAXED);
    bool pinned_is_next = (int32_t)(served - weft__task_of(worker->pinned)->ticket) >= 0;
    struct weft__task *task = NULL;

    if (turn % PINNED_EVERY == PINNED_EVERY / 2 || (!pinned_is_next && turn % PINNED_EVERY != 0))
        task = weft__deque_shift(&worker->ready.deque);
    return task ? task : take_pinned(worker);
}

WEFT__INLINE struct weft__task *pick(struct weft__worker *worker, unsigned turn)
{
    struct weft__task *task;

    if (weft__deque_is_empty(&worker->fresh.deque))
        return take_woken(worker, turn);
    if (turn % WOKEN_EVERY == 0 && (task = take_woken(worker, turn)))
        return task;
    task = weft__unlikely(turn % OLDEST_EVERY == OLDEST_EVERY - 1)
               ? weft__deque_shift(&worker->fresh.deque)
               : weft__deque_pop(&worker->fresh.deque);
    return task ? task : take_woken(worker, turn);
}

struct weft__task *weft__worker_pick(struct weft__worker *worker)
{
    return pick(worker, ++worker->turn);
}

WEFT__OUT_OF_LINE static void queue_fresh_as_woken(struct weft__worker *worker)
{
    for (struct weft__task *task; (task = weft__deque_shift(&worker->fresh.deque));)
        weft__worker_push(worker, &worker->ready, task);
}

WEFT__INLINE void requeue(struct weft__worker *worker, struct weft__task *task)
{
    if (worker->context.yield == WEFT__YIELD_BY_CHOICE) {
        worker->yields++;
        /* It goes behind its children too. */
        if (weft__unlikely(!weft__deque_is_empty(&worker->fresh.deque)))
            queue_fresh_as_woken(worker);
    }
    if (weft__unlikely(task->flags & WEFT__TASK_PINNED))
        weft__worker_push_pinned(worker, task);
    else
        weft__worker_push(worker, &worker->ready, task);
}

/* Says whether the task is still runnable, and has given its reason in the context. */
WEFT__INLINE bool run_task(struct weft__worker *worker, struct weft__task *task)
{
    struct weft__context *here = &worker->context;

    if (weft__unlikely(task->home != here)) {
        weft__fetch_sub(&weft__worker_of(task->home)->arrivals, 1, RELAXED);
        worker->taken_in++;
        weft__store(&task->home, here, RELAXED);
    }
    weft__count(&worker->counters.polls, 1);
    if (weft__task_poll(here, task)) {
        bool is_pinned = task->flags & WEFT__TASK_PINNED;

        weft__task_finish(here, task);
        if (weft__unlikely(is_pinned))
            weft__service_unpin(&worker->service);
        return false;
    }
    if (here->yield == WEFT__NO_YIELD && weft__state_suspend(&task->state))
        return false;
    requeue(worker, task);
    return true;
}

void weft__worker_run_task(struct weft__worker *worker, struct weft__task *task)
{
    run_task(worker, task);
}

/* Without a `run`, tasks run in line. */
WEFT__INLINE unsigned run_batch(struct weft__worker *worker, weft__task_runner *run)
{
    unsigned turn = worker->turn, last = turn + worker->budget;

    for (struct weft__task *task; turn != last && (task = pick(worker, turn + 1));) {
        turn++;
        if ((run ? (run(worker, task), true) : run_task(worker, task)) &&
            weft__unlikely(worker->context.yield == WEFT__YIELD_FOR_SLICE))
            break;
    }
    weft__store(&worker->context.task, NULL, RELAXED);

    unsigned ran = turn - worker->turn;
    worker->turn = turn;
    return ran;
}

unsigned weft__worker_run_batch(struct weft__worker *worker)
{
    return run_batch(worker, NULL);
}

unsigned weft__worker_run_batch_with(struct weft__worker *worker, weft__task_runner *run)
{
    return run_batch(worker, run);
}
