/* Searching for work, nearest first, and relieving workers that are stuck. */
#include "executor/stealing.h"

#include "executor/routing.h"
#include "executor/trace.h"
#include "task/fork.h"

static void keep(struct weft__worker *thief, struct weft__worker *victim, struct weft__task *task,
                 struct weft__queue *queue)
{
    if (weft__is_tracing(thief->registry))
        weft__trace_steal(thief, victim, task);
    weft__worker_push(thief, queue, task);
}

static size_t take_injector(struct weft__worker *thief, struct weft__worker *victim)
{
    size_t count = 0;

    for (struct weft__link *link = weft__inbox_take(&victim->injector), *next; link; link = next) {
        next = link->next;
        keep(thief, victim, weft__task_of(link), &thief->ready);
        count++;
    }
    return count;
}

static size_t take_backlog(struct weft__worker *thief, struct weft__worker *victim, size_t most,
                           struct weft__queue *into)
{
    void *tasks[WEFT__STEAL_MAX];
    size_t count = 0;

    if (weft__deque_length(&victim->ready.deque) > 0)
        count = weft__deque_steal(&victim->ready.deque, tasks, most);
    /* The owner pops this one, so each claim may be for one task only. */
    while (count < most && weft__deque_length(&victim->fresh.deque) > 0 &&
           weft__deque_steal(&victim->fresh.deque, &tasks[count], 1))
        count++;
    for (size_t i = 0; i < count; i++)
        keep(thief, victim, tasks[i], into);
    return count;
}

static size_t take_fork(struct weft__worker *thief, struct weft__worker *victim)
{
    void *offer;

    if (weft__deque_length(&victim->forks.deque) == 0 ||
        !weft__deque_steal(&victim->forks.deque, &offer, 1))
        return 0;

    struct weft__task *task = weft__fork_adopt(&thief->context, offer);
    if (task)
        keep(thief, victim, task, &thief->ready);
    return task != NULL;
}

static size_t steal_from(struct weft__worker *thief, struct weft__worker *victim, unsigned distance)
{
    size_t backlog = weft__worker_backlog(victim), taken = 0;
    uint32_t share_at = weft__load(&victim->share_at, RELAXED);

    if (backlog >= share_at) {
        unsigned most =
            weft__policy_steal_count(backlog < UINT_MAX ? (unsigned)backlog : UINT_MAX, distance);

        taken = most > 0 ? take_backlog(thief, victim, most, &thief->ready) : 0;
    }
    if (taken == 0)
        taken = take_fork(thief, victim);
    /* An injector's length is unknown, but behind slow polls even one task is worth having. */
    if (taken == 0 && share_at == 1 && distance < WEFT__DISTANCE_REMOTE &&
        weft__load(&victim->batch_began, RELAXED) != 0)
        taken = take_injector(thief, victim);
    if (taken > 0)
        weft__count(
            &thief->counters
                 .steals[distance < WEFT__DISTANCE_REMOTE ? distance : WEFT__DISTANCE_REMOTE],
            taken);
    return taken;
}

/* Gives the victim, or NULL. */
static struct weft__worker *steal_round(struct weft__worker *thief)
{
    struct weft__victims victims;

    weft__victims_start(&victims, thief->peers, thief->peer_count);
    for (const struct weft__peer *peer;
         (peer = weft__victims_next(&victims, &thief->context.random));) {
        struct weft__worker *victim = thief->registry->workers[peer->worker];

        if (steal_from(thief, victim, peer->distance) > 0)
            return victim;
    }
    return NULL;
}

static bool may_search(const struct weft__registry *registry)
{
    int32_t searching = weft__load(&registry->searching, RELAXED);
    uint32_t serving = weft__load(&registry->serving, RELAXED);

    /* With every peer parked there is nothing to find. */
    return weft__load(&registry->parked, RELAXED) + 1 < (int32_t)serving &&
           weft__policy_may_search(searching > 0 ? (unsigned)searching : 0, serving);
}

bool weft__search(struct weft__worker *thief)
{
    struct weft__registry *registry = thief->registry;
    struct weft__worker *victim = NULL;
    bool was_called = thief->is_searching;

    thief->is_searching = false;
    if (registry->steals && thief->runs_stealable && !weft__is_spare(thief) &&
        (was_called || may_search(registry))) {
        victim = steal_round(thief);
        /* Only a worker that lingers is counted, so a quick look writes no shared line. */
        if (!victim && (was_called || thief->spinning_pays)) {
            if (!was_called)
                weft__fetch_add(&registry->searching, 1, RELAXED);
            was_called = true;
            for (unsigned round = 1, spins; !victim && !weft__worker_has_work(thief) &&
                                            (spins = weft__policy_backoff(round)) != WEFT__PARK_NOW;
                 round++) {
                while (spins-- > 0)
                    weft__spin_hint();
                victim = steal_round(thief);
            }
        }
    }
    if (was_called)
        weft__fetch_sub(&registry->searching, 1, RELAXED);
    /* Help spreads one worker at a time, for as long as there is more to take. */
    if (victim && weft__load(&registry->parked, RELAXED) > 0 &&
        (weft__deque_length(&victim->forks.deque) > 0 ||
         weft__worker_backlog(victim) >= weft__load(&victim->share_at, RELAXED)))
        weft__call_helper(thief, SIZE_MAX);
    return weft__worker_has_work(thief);
}

_Static_assert(WEFT__BUDGET_MAX <= 2 * WEFT__STEAL_MAX, "half a batch is one steal");

/* A helper with a queue of its own serves both in turn. At the back of that queue, tasks that have
 * already waited would wait all over again, so half a batch of them goes in front, as fresh. */
static size_t relieve(struct weft__worker *thief, struct weft__worker *victim)
{
    size_t half_batch = (thief->budget + 1) / 2;
    size_t taken = weft__worker_backlog(thief) == 0
                       ? take_backlog(thief, victim, WEFT__STEAL_MAX, &thief->ready)
                       : take_backlog(thief, victim, half_batch, &thief->fresh);

    return taken + take_injector(thief, victim);
}

void weft__relieve_stuck(struct weft__worker *thief)
{
    struct weft__registry *registry = thief->registry;

    for (unsigned number = 0; number < registry->slot_count; number++) {
        struct weft__worker *victim = registry->workers[number];

        if (victim != thief && weft__load(&victim->is_stuck, RELAXED))
            weft__count(&thief->counters.rescued_tasks, relieve(thief, victim));
    }
}
