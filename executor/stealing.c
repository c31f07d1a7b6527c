/* Moving tasks from a victim's queues to the thief's. */
#include "executor/stealing.h"

#include "executor/trace.h"
#include "task/fork.h"

enum {
    NEIGHBOURS = 8,
};

/* Where the thief queues woken tasks that it takes. */
enum destination {
    BEHIND,
    IN_FRONT
};

static void queue_stolen(struct weft__worker *thief, struct weft__worker *victim,
                         struct weft__task *task, enum destination destination)
{
    if (weft__is_tracing(thief->registry))
        weft__trace_steal(thief, victim, task);
    (destination == IN_FRONT ? weft__worker_push_fresh : weft__worker_push_ready)(thief, task);
}

size_t weft__steal_injector(struct weft__worker *thief, struct weft__worker *victim)
{
    size_t count = 0;

    for (struct weft__link *link = weft__inbox_take(&victim->injector), *next; link; link = next) {
        next = link->next;
        queue_stolen(thief, victim, weft__task_of(link), BEHIND);
        count++;
    }
    return count;
}

static size_t take_backlog(struct weft__worker *thief, struct weft__worker *victim,
                           struct weft__run_queue *queue, size_t most, size_t most_children,
                           enum destination destination)
{
    void *tasks[WEFT__STEAL_MAX];
    size_t woken = weft__run_queue_steal_ready(queue, tasks, most);
    size_t children = weft__run_queue_steal_fresh(
        queue, &tasks[woken], most - woken < most_children ? most - woken : most_children);

    /* The oldest task should run first. The owner pops `fresh`, so there the oldest is pushed
     * last. */
    for (size_t i = woken + children; i-- > woken;)
        queue_stolen(thief, victim, tasks[i], IN_FRONT);
    for (size_t i = 0; i < woken; i++)
        queue_stolen(thief, victim, tasks[destination == IN_FRONT ? woken - 1 - i : i],
                     destination);
    return woken + children;
}

size_t weft__steal_queued(struct weft__worker *thief, struct weft__worker *victim,
                          struct weft__run_queue *queue, size_t most, size_t most_children)
{
    return take_backlog(thief, victim, queue, most, most_children, BEHIND);
}

size_t weft__steal_fork(struct weft__worker *thief, struct weft__worker *victim)
{
    void *offer;

    if (weft__deque_is_empty(&victim->forks.deque) ||
        !weft__deque_steal(&victim->forks.deque, &offer, 1))
        return 0;

    struct weft__task *task = weft__fork_adopt(&thief->context, offer);
    if (task)
        queue_stolen(thief, victim, task, BEHIND);
    return task != NULL;
}

void weft__balance_groups(struct weft__worker *thief, int64_t now)
{
    if (now - thief->last_balancing < WEFT__BALANCING_PERIOD || !weft__may_steal(thief))
        return;
    thief->last_balancing = now;
    weft__worker_update_peers(thief);
    if (thief->peer_count == 0)
        return;

    struct weft__peer peer =
        thief->peers[weft__random_below(&thief->context.random, thief->peer_count)];
    struct weft__worker *victim = thief->registry->workers[peer.worker];

    for (unsigned group = 0, count = weft__group_count(thief); group < count; group++) {
        const struct weft__run_queue *own = thief->queues[group];
        struct weft__run_queue *queue = victim->queues[group];

        if (weft__run_queue_is_empty(own) &&
            weft__policy_steals_for_group(weft__run_queue_backlog(queue),
                                          own->group->is_background))
            weft__count_steals(thief, peer.distance,
                               take_backlog(thief, victim, queue, 1, 1, BEHIND));
    }
}

_Static_assert(WEFT__MAX_BATCH_SIZE <= 2 * WEFT__STEAL_MAX, "half a batch is one steal");

/* A helper that has its own backlog must serve both. At the back of its queue, the stolen tasks
 * would wait all over again. So it takes only half a batch of them, and runs those first. */
static size_t take_from_stuck(struct weft__worker *thief, struct weft__worker *victim)
{
    size_t taken = 0;

    for (unsigned group = 0, count = weft__group_count(victim); group < count; group++) {
        const struct weft__run_queue *own = thief->queues[group];
        bool is_busy = weft__run_queue_backlog(own) > 0;
        size_t most = is_busy ? (own->batch_size + 1) / 2 : WEFT__STEAL_MAX;

        taken += take_backlog(thief, victim, victim->queues[group], most, most,
                              is_busy ? IN_FRONT : BEHIND);
    }
    return taken + weft__steal_injector(thief, victim);
}

/* If every worker checked every stuck one before each batch, the cost of a stall would grow with
 * the machine. So a worker checks only its block of NEIGHBOURS slots, unless it is a spare or the
 * monitor has asked it to help. */
void weft__steal_from_stuck(struct weft__worker *thief)
{
    struct weft__registry *registry = thief->registry;
    unsigned first = thief->number / NEIGHBOURS * NEIGHBOURS, end = first + NEIGHBOURS;

    if (weft__is_spare(thief) || (weft__load(&thief->is_asked_to_help, RELAXED) &&
                                  weft__exchange(&thief->is_asked_to_help, false, RELAXED))) {
        first = 0;
        end = registry->slot_count;
    }
    for (unsigned number = weft__set_next(&registry->stuck_set, first, end); number < end;
         number = weft__set_next(&registry->stuck_set, number + 1, end)) {
        if (number != thief->number)
            weft__count(&thief->counters.rescued_tasks,
                        take_from_stuck(thief, registry->workers[number]));
    }
}
