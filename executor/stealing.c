/* Searching for work, and relieving workers that are stuck. executor/policy/sharing.h has the
 * rules.
 *
 * A search goes like this:
 * 1. The thief looks at the worker that it is watching, or else last robbed, then at a few others
 * that are awake, nearest first. It takes a fork's offer, or part of a long backlog, at once.
 * 2. If it finds a shorter backlog whose worker has no watcher, it becomes the watcher, and marks
 *    where the queue ends. That costs the victim no more than a cache miss.
 * 3. Once its patience has passed, it steals if a task from before the mark is still there.
 * 4. It runs one batch, and tells the victim whether the steal paid. */
#include "executor/stealing.h"

#include "executor/routing.h"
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

static void keep(struct weft__worker *thief, struct weft__worker *victim, struct weft__task *task,
                 enum destination destination)
{
    if (weft__is_tracing(thief->registry))
        weft__trace_steal(thief, victim, task);
    (destination == IN_FRONT ? weft__worker_push_fresh : weft__worker_push_ready)(thief, task);
}

static size_t take_injector(struct weft__worker *thief, struct weft__worker *victim)
{
    size_t count = 0;

    for (struct weft__link *link = weft__inbox_take(&victim->injector), *next; link; link = next) {
        next = link->next;
        keep(thief, victim, weft__task_of(link), BEHIND);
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

    /* The oldest goes first, which for a deque that is popped means that it is pushed last. */
    for (size_t i = woken + children; i-- > woken;)
        keep(thief, victim, tasks[i], IN_FRONT);
    for (size_t i = 0; i < woken; i++)
        keep(thief, victim, tasks[destination == IN_FRONT ? woken - 1 - i : i], destination);
    return woken + children;
}

static size_t take_fork(struct weft__worker *thief, struct weft__worker *victim)
{
    void *offer;

    if (weft__deque_is_empty(&victim->forks.deque) ||
        !weft__deque_steal(&victim->forks.deque, &offer, 1))
        return 0;

    struct weft__task *task = weft__fork_adopt(&thief->context, offer);
    if (task)
        keep(thief, victim, task, BEHIND);
    return task != NULL;
}

/* Gives the victim's longest queue, a foreground one if it can, or NULL. */
static struct weft__run_queue *queue_to_rob(const struct weft__worker *victim, bool only_foreground,
                                            size_t *backlog)
{
    struct weft__run_queue *best = NULL;

    *backlog = 0;
    for (unsigned group = 0, count = weft__group_count(victim); group < count; group++) {
        struct weft__run_queue *queue = victim->queues[group];
        size_t length = weft__run_queue_backlog(queue);
        bool is_background = victim->registry->groups[group].is_background;

        if (length == 0 || (is_background && only_foreground) ||
            (length <= *backlog && only_foreground == !is_background))
            continue;
        only_foreground |= !is_background;
        best = queue;
        *backlog = length;
    }
    return best;
}

static unsigned distance_between(const struct weft__worker *thief,
                                 const struct weft__worker *victim)
{
    const struct weft__topology *topology = &thief->registry->topology;

    if (thief->node < 0 || victim->node < 0)
        return WEFT__DISTANCE_CACHE;
    return weft__topology_distance(topology, thief->number % topology->cpu_count,
                                   victim->number % topology->cpu_count);
}

static void count_steals(struct weft__worker *thief, unsigned distance, size_t taken)
{
    unsigned kind = distance < WEFT__DISTANCE_REMOTE ? distance : WEFT__DISTANCE_REMOTE;

    weft__count(&thief->counters.steals[kind], taken);
}

static bool may_steal(const struct weft__worker *thief)
{
    return thief->registry->steals && thief->runs_stealable && !weft__is_spare(thief);
}

static void adjust_reluctance(struct weft__worker *victim, bool has_paid)
{
    unsigned before = weft__load(&victim->reluctance, RELAXED);
    unsigned after = weft__policy_judge(before, has_paid);

    if (after != before)
        weft__store(&victim->reluctance, after, RELAXED);
}

void weft__search_stop(struct weft__worker *thief)
{
    struct weft__search *search = &thief->search;

    if (search->victim)
        weft__store(&search->victim->is_watched, false, RELAXED);
    search->victim = NULL;
    search->marked = NULL;
    search->was_called = false;
    search->round++;
}

void weft__search_give_up(struct weft__worker *thief)
{
    if (thief->search.was_called)
        adjust_reluctance(thief->search.victim, false);
    thief->search.last_robbed = NULL;
    weft__search_stop(thief);
}

void weft__search_answer(struct weft__worker *thief, struct weft__worker *victim)
{
    thief->search.victim = victim;
    thief->search.was_called = true;
}

/* Tasks in the injector of a worker whose batch has gone on for long have no other way out. */
static bool has_neglected_mail(const struct weft__worker *victim, int64_t now)
{
    int64_t began = weft__load(&victim->batch_began, RELAXED);

    return began != 0 && weft__policy_is_long_wait(now - began) &&
           !weft__inbox_is_empty(&victim->injector);
}

static void begin_timing(struct weft__worker *thief, struct weft__worker *victim,
                         struct weft__run_queue *queue, int64_t now)
{
    struct weft__search *search = &thief->search;
    int64_t patience = weft__policy_patience(weft__load(&victim->reluctance, RELAXED));

    if (search->marked || patience == 0)
        return;
    if (search->victim != victim) {
        if (weft__load(&victim->is_watched, RELAXED) ||
            weft__exchange(&victim->is_watched, true, RELAXED))
            return;
        weft__search_stop(thief);
        search->victim = victim;
    }
    search->marked = queue;
    search->mark = weft__run_queue_mark(queue);
    search->due = now + patience;
}

static size_t take_queued(struct weft__worker *thief, struct weft__worker *victim,
                          unsigned distance, int64_t now, bool only_foreground)
{
    struct weft__search *search = &thief->search;
    size_t backlog;
    struct weft__run_queue *queue = queue_to_rob(victim, only_foreground, &backlog);
    unsigned most =
        weft__policy_steal_count(backlog < UINT_MAX ? (unsigned)backlog : UINT_MAX, distance);
    bool has_waited = false;

    if (search->victim == victim && search->marked) {
        has_waited = search->marked == queue && weft__run_queue_has_marked(queue, search->mark);
        search->marked = NULL;
    }
    if (most == 0)
        return 0;

    unsigned long_backlog = weft__load(&victim->long_backlog, RELAXED);

    if (has_waited || weft__policy_steals_at_once(backlog, long_backlog,
                                                  weft__load(&victim->reluctance, RELAXED)))
        return take_backlog(thief, victim, queue, most,
                            weft__policy_children_to_steal(backlog, long_backlog), BEHIND);
    begin_timing(thief, victim, queue, now);
    return 0;
}

static bool steal_from(struct weft__worker *thief, struct weft__worker *victim, int64_t now,
                       bool only_foreground)
{
    unsigned distance = distance_between(thief, victim);
    size_t taken = take_queued(thief, victim, distance, now, only_foreground);

    if (taken == 0 && !only_foreground)
        taken = take_fork(thief, victim);
    if (taken == 0 && distance < WEFT__DISTANCE_REMOTE && has_neglected_mail(victim, now))
        taken = take_injector(thief, victim);
    if (taken == 0)
        return false;
    count_steals(thief, distance, taken);
    weft__search_stop(thief);
    thief->search.robbed = thief->search.last_robbed = victim;
    thief->search.stolen = (unsigned)taken;

    /* The victim may be in a long poll, so the thief calls the next watcher in its place. */
    if (weft__could_use_watcher(victim)) {
        size_t left = weft__worker_backlog(victim);

        if (!weft__deque_is_empty(&victim->forks.deque))
            weft__call_watcher(victim, SIZE_MAX);
        else if (weft__policy_calls_before_batch(left, weft__load(&victim->reluctance, RELAXED),
                                                 weft__load(&victim->long_backlog, RELAXED)))
            weft__call_watcher(victim, left);
    }
    return true;
}

bool weft__search(struct weft__worker *thief, int64_t now, bool only_foreground)
{
    struct weft__registry *registry = thief->registry;
    struct weft__worker *first =
        thief->search.victim ? thief->search.victim : thief->search.last_robbed;
    struct weft__victims victims;

    if (!may_steal(thief) || (thief->search.marked && now < thief->search.due))
        return false;
    if (first && steal_from(thief, first, now, only_foreground))
        return true;
    weft__worker_meet_peers(thief);
    weft__victims_start(&victims, thief->peers, thief->peer_count);

    /* A spinning thief looks at the same peers each time, whose lines it has unless they change. */
    struct weft__random draws = {thief->search.round * (uint64_t)WEFT__MOST_WORKERS +
                                 thief->number};

    for (const struct weft__peer *peer; (peer = weft__victims_next(&victims, &draws));) {
        struct weft__worker *victim = registry->workers[peer->worker];

        if (victim == first || !weft__is_awake(registry, peer->worker))
            continue;
        weft__victims_count_look(&victims);
        if (steal_from(thief, victim, now, only_foreground))
            return true;
    }
    return false;
}

void weft__search_judge(struct weft__worker *thief, const struct weft__batch_report *batch)
{
    struct weft__search *search = &thief->search;
    bool has_paid = weft__policy_steal_paid(batch, search->stolen, weft__worker_has_queued(thief));

    thief->spin_time = has_paid ? WEFT__SPIN_TIME : 0;
    adjust_reluctance(search->robbed, has_paid);
    search->robbed = NULL;
}

void weft__mix_groups(struct weft__worker *thief, int64_t now)
{
    if (now - thief->last_mixing < WEFT__MIXING_PERIOD || !may_steal(thief))
        return;
    thief->last_mixing = now;
    weft__worker_meet_peers(thief);
    if (thief->peer_count == 0)
        return;

    struct weft__peer peer =
        thief->peers[weft__random_below(&thief->context.random, thief->peer_count)];
    struct weft__worker *victim = thief->registry->workers[peer.worker];

    for (unsigned group = 0, count = weft__group_count(thief); group < count; group++) {
        const struct weft__run_queue *own = thief->queues[group];
        struct weft__run_queue *queue = victim->queues[group];

        if (weft__run_queue_is_empty(own) &&
            weft__policy_mixes_in(weft__run_queue_backlog(queue), own->group->is_background))
            count_steals(thief, peer.distance, take_backlog(thief, victim, queue, 1, 1, BEHIND));
    }
}

_Static_assert(WEFT__BUDGET_MAX <= 2 * WEFT__STEAL_MAX, "half a batch is one steal");

/* A helper with a queue of its own serves both in turn. At the back of that queue, tasks that have
 * already waited would wait all over again, so half a batch of them goes in front. */
static size_t relieve(struct weft__worker *thief, struct weft__worker *victim)
{
    size_t taken = 0;

    for (unsigned group = 0, count = weft__group_count(victim); group < count; group++) {
        const struct weft__run_queue *own = thief->queues[group];
        bool is_busy = weft__run_queue_backlog(own) > 0;
        size_t most = is_busy ? (own->budget + 1) / 2 : WEFT__STEAL_MAX;

        taken += take_backlog(thief, victim, victim->queues[group], most, most,
                              is_busy ? IN_FRONT : BEHIND);
    }
    return taken + take_injector(thief, victim);
}

/* If every worker read every stuck one after each batch, a stall would cost in proportion to the
 * machine. So a worker looks beyond its neighbours only when the monitor has recruited it. */
void weft__relieve_stuck(struct weft__worker *thief)
{
    struct weft__registry *registry = thief->registry;
    unsigned first = thief->number / NEIGHBOURS * NEIGHBOURS, end = first + NEIGHBOURS;

    if (weft__is_spare(thief) || (weft__load(&thief->is_recruited, RELAXED) &&
                                  weft__exchange(&thief->is_recruited, false, RELAXED))) {
        first = 0;
        end = registry->slot_count;
    }
    for (unsigned number = weft__set_next(&registry->stuck_set, first, end); number < end;
         number = weft__set_next(&registry->stuck_set, number + 1, end)) {
        if (number != thief->number)
            weft__count(&thief->counters.rescued_tasks, relieve(thief, registry->workers[number]));
    }
}
