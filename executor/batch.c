/* Running a group's tasks, and what happens after each poll. */
#include "executor/batch.h"

#include "executor/trace.h"

void weft__worker_drain_inboxes(struct weft__worker *worker)
{
    for (struct weft__link *link = weft__inbox_take(&worker->pinned_inbox), *next; link;
         link = next) {
        next = link->next;
        weft__task_warm(link);
        weft__worker_push_pinned(worker, weft__task_of(link));
    }
    for (struct weft__link *link = weft__inbox_take(&worker->injector), *next; link; link = next) {
        struct weft__task *task = weft__task_of(link);

        next = link->next;
        weft__task_warm(link);
        if (weft__run_queue_push_ready(weft__worker_queue_for(worker, task), worker->context.heap,
                                       task))
            continue;
        /* The deque cannot grow, so the remaining tasks go back to the injector. */
        for (; link; link = next) {
            next = link->next;
            weft__inbox_push(&worker->injector, link);
        }
    }
}

struct weft__task *weft__worker_pick(struct weft__worker *worker)
{
    for (unsigned group = 0; group < weft__group_count(worker); group++) {
        struct weft__run_queue *queue = worker->queues[group];
        struct weft__task *task = weft__run_queue_pick(queue, ++queue->turn);

        if (task)
            return task;
    }
    return NULL;
}

WEFT__OUT_OF_LINE static void requeue_slowly(struct weft__worker *worker,
                                             struct weft__run_queue *queue, struct weft__task *task)
{
    if (worker->context.yield == WEFT__YIELD_BY_CHOICE) {
        worker->yields++;
        /* A task that yields must let its children run first, so they move to `ready` ahead of
         * it. */
        for (struct weft__task *child; (child = weft__run_queue_take_oldest_fresh(queue));)
            weft__worker_push_ready(worker, child);
    }
    if (task->flags & WEFT__TASK_PINNED)
        weft__run_queue_push_pinned(queue, task);
    else
        weft__worker_push_ready(worker, task);
}

/* A task that was stolen, or woken here, moves its home and its share of the load to this
 * worker. */
WEFT__OUT_OF_LINE static void adopt(struct weft__worker *worker, struct weft__task *task)
{
    weft__fetch_sub(&weft__worker_of(task->home)->remote_arrivals, 1, RELAXED);
    worker->local_arrivals++;
    weft__store(&task->home, &worker->context, RELAXED);
}

WEFT__OUT_OF_LINE static bool finish_pinned(struct weft__worker *worker, struct weft__task *task)
{
    weft__task_finish(&worker->context, task);
    weft__service_unpin(&worker->service);
    return true;
}

/* Polls a task from `queue`, its group's run queue. Returns whether the batch may go on. */
WEFT__INLINE bool run_task(struct weft__worker *worker, struct weft__run_queue *queue,
                           struct weft__task *task)
{
    struct weft__context *here = &worker->context;

    if (weft__unlikely(task->home != here))
        adopt(worker, task);
    weft__count(&worker->counters.polls, 1);
    if (weft__task_poll(here, task)) {
        if (weft__unlikely(task->flags & WEFT__TASK_PINNED))
            return finish_pinned(worker, task);
        weft__task_hand_over_result(task);
        weft__count_finished(here);
        return true;
    }
    if (here->yield == WEFT__NO_YIELD && weft__state_suspend(&task->state))
        return true;
    if (here->yield == WEFT__YIELD_BY_CHOICE && !(task->flags & WEFT__TASK_PINNED) &&
        !weft__run_queue_has_fresh(queue) && weft__run_queue_try_ready(queue, task)) {
        worker->yields++;
        return true;
    }
    requeue_slowly(worker, queue, task);
    return here->yield != WEFT__YIELD_FOR_SLICE;
}

bool weft__worker_run_task(struct weft__worker *worker, struct weft__task *task)
{
    return run_task(worker, weft__worker_queue_for(worker, task), task);
}

bool weft__trace_task(struct weft__worker *worker, struct weft__task *task)
{
    struct weft__event event = weft__trace_poll_begins(worker, task);
    bool may_go_on = weft__worker_run_task(worker, task);

    weft__trace_poll_ended(worker, &event);
    return may_go_on;
}

/* Polls the oldest fresh task, which newest-first order would starve. Returns whether the batch may
 * go on. */
static bool give_oldest_its_turn(struct weft__worker *worker, struct weft__run_queue *queue,
                                 bool is_tracing)
{
    size_t waiting = weft__run_queue_count_fresh(queue);
    struct weft__task *task = weft__run_queue_take_oldest_fresh(queue);
    uint64_t spawned = weft__load(&worker->context.spawned, RELAXED);

    if (!task)
        return true;

    bool may_go_on = (is_tracing ? weft__trace_task : weft__worker_run_task)(worker, task);
    weft__policy_oldest_ran(&queue->aging, ++queue->turn, waiting,
                            weft__load(&worker->context.spawned, RELAXED) != spawned);
    return may_go_on;
}

/* Polls tasks until the queue is empty or `batch_limit` is reached. Returns the sum of the budget
 * that those polls left unspent. */
WEFT__INLINE int run_to_limit(struct weft__worker *worker, struct weft__run_queue *queue,
                              bool is_tracing)
{
    unsigned ran = 0;
    int unspent = 0;

    for (struct weft__task *task; ran < weft__load(&worker->batch_limit, RELAXED) &&
                                  (task = weft__run_queue_pick(queue, queue->turn + ran));) {
        bool may_go_on =
            is_tracing ? weft__trace_task(worker, task) : run_task(worker, queue, task);

        ran++;
        unspent += worker->context.budget;
        if (!may_go_on)
            break;
    }
    queue->turn += ran;
    return unspent;
}

WEFT__OUT_OF_LINE static int run_plainly(struct weft__worker *worker, struct weft__run_queue *queue)
{
    /* Most programs have one group. Its queue is at a fixed offset in the worker, so a separate
     * copy of the loop saves a register. */
    return queue == &worker->queue ? run_to_limit(worker, &worker->queue, false)
                                   : run_to_limit(worker, queue, false);
}

void weft__worker_run_batch(struct weft__worker *worker, struct weft__run_queue *queue,
                            struct weft__batch_report *report)
{
    struct weft__context *here = &worker->context;
    bool is_tracing = weft__is_tracing(worker->registry), may_go_on = true;
    unsigned first = queue->turn;
    uint64_t finished = weft__load(&here->finished, RELAXED);
    int operations = 0;

    worker->yields = 0;
    weft__store(&worker->batch_limit, queue->batch_size, RELAXED);
    if (weft__run_queue_count_fresh(queue) > 1 && weft__policy_oldest_is_due(&queue->aging, first))
        may_go_on = give_oldest_its_turn(worker, queue, is_tracing);
    if (may_go_on) {
        unsigned start = queue->turn;
        int unspent = is_tracing ? run_to_limit(worker, queue, true) : run_plainly(worker, queue);

        operations = (int)(queue->turn - start) * WEFT__POLL_BUDGET - unspent;
    }
    weft__store(&here->task, NULL, RELAXED);
    /* `operations` estimates the traffic on memory that many tasks share. A join spends budget but
     * involves only a child and its parent, so each finished task takes one off. */
    operations -= (int)(weft__load(&here->finished, RELAXED) - finished);
    *report = (struct weft__batch_report){.polls = queue->turn - first,
                                          .yields = worker->yields,
                                          .operations = operations > 0 ? (unsigned)operations : 0};
}
