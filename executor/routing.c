/* Where a woken or new task goes. */
#include "executor/routing.h"

#include "executor/wake_watch.h"
#define STUCK_LOAD (1U << 30)

static unsigned read_load(void *context, unsigned number)
{
    const struct weft__worker *worker = ((const struct weft__registry *)context)->workers[number];

    if (weft__service_status(&worker->service) != WEFT__SERVING)
        return WEFT__LOAD_ABSENT;
    if (weft__load(&worker->is_stuck, RELAXED))
        return STUCK_LOAD;

    int64_t load = weft__load(&worker->load, RELAXED) + weft__load(&worker->arrivals, RELAXED);
    return load < 0 ? 0 : load >= STUCK_LOAD ? STUCK_LOAD - 1 : (unsigned)load;
}

static int place_in_turn(struct weft__registry *registry, struct weft__worker *own)
{
    uint64_t turn =
        own ? own->next_in_turn++ : weft__fetch_add(&registry->outside_turn, 1, RELAXED);
    unsigned number = (unsigned)(turn % weft__load(&registry->slots_used, RELAXED));

    return read_load(registry, number) == WEFT__LOAD_ABSENT ? -1 : (int)number;
}

static int place_by_load(struct weft__registry *registry, struct weft__worker *own)
{
    static __thread struct weft__random outsider __attribute__((tls_model("initial-exec")));
    struct weft__loads loads = {read_load, registry};

    if (own && !weft__is_spare(own)) {
        weft__worker_meet_peers(own);
        return weft__policy_place(own->number, own->peers, own->peer_count, loads,
                                  &own->context.random);
    }
    if (weft__unlikely(outsider.state == 0))
        weft__random_seed(&outsider, (uintptr_t)&outsider + weft__stripe());
    return weft__policy_place_from_outside(weft__load(&registry->slots_used, RELAXED), loads,
                                           &outsider);
}

struct weft__worker *weft__place(struct weft__registry *registry, struct weft__worker *own)
{
    bool by_load = registry->options.policy == WEFT_POLICY_HYBRID ||
                   registry->options.policy == WEFT_POLICY_PLACEMENT;

    if (registry->options.max_workers == 1 &&
        weft__service_status(&registry->workers[0]->service) == WEFT__SERVING)
        return registry->workers[0];
    /* Some worker always serves, but a choice can miss it while others come and go. */
    for (;;) {
        int number = by_load ? place_by_load(registry, own) : place_in_turn(registry, own);

        if (number >= 0)
            return registry->workers[number];
    }
}

struct weft__worker *weft__place_stealable_from_outside(struct weft__registry *registry)
{
    static __thread unsigned previous __attribute__((tls_model("initial-exec")));

    if (registry->options.policy == WEFT_POLICY_HYBRID &&
        previous < registry->options.max_workers && weft__is_awake(registry, previous) &&
        weft__policy_stays_with_worker(
            weft__spare_cpus(registry), read_load(registry, previous),
            weft__load(&registry->workers[previous]->long_backlog, RELAXED)))
        return registry->workers[previous];

    struct weft__worker *chosen = weft__place(registry, NULL);

    previous = chosen->number;
    return chosen;
}

static void interrupt(struct weft__worker *worker)
{
    if (!weft__is_spare(worker))
        weft__fetch_sub(&worker->registry->parked, 1, RELAXED);
    weft__store(&worker->wakers_cpu, weft__current_cpu(), RELAXED);
    worker->driver->methods->interrupt(worker->driver);
}

void weft__notify(struct weft__worker *worker)
{
    if (weft__park_notify(&worker->park))
        interrupt(worker);
}

static bool call(struct weft__worker *busy, unsigned number)
{
    struct weft__worker *worker = busy->registry->workers[number];

    if (weft__service_status(&worker->service) != WEFT__SERVING ||
        !weft__park_rouse(&worker->park, WEFT__CALLED + busy->number))
        return false;
    interrupt(worker);
    return true;
}

static bool call_nearest(struct weft__worker *own, struct weft__worker *busy, size_t backlog)
{
    unsigned count = backlog < UINT_MAX ? (unsigned)backlog : UINT_MAX;

    weft__worker_meet_peers(own);
    for (const struct weft__peer *peer = own->peers; peer != own->peers + own->peer_count; peer++) {
        if (!weft__set_has(&own->registry->parked_set, peer->worker))
            continue;
        if (weft__policy_steal_count(count, peer->distance) == 0)
            break;
        if (call(busy, peer->worker))
            return true;
    }
    return false;
}

static bool call_any(struct weft__worker *busy)
{
    const struct weft__registry *registry = busy->registry;

    WEFT__FOR_EACH_IN_SET(number, &registry->parked_set, registry->options.max_workers) {
        if (call(busy, number))
            return true;
    }
    return false;
}

void weft__call_watcher(struct weft__worker *busy, size_t backlog)
{
    struct weft__worker *own = weft__own_worker(busy->registry);

    /* A worker with no processor of its own could not watch, so only a long wait is worth one. */
    if (!busy->registry->steals ||
        (weft__spare_cpus(busy->registry) <= 0 &&
         backlog < weft__load(&busy->long_backlog, RELAXED)) ||
        weft__exchange(&busy->is_watched, true, RELAXED))
        return;
    if (!(own && !weft__is_spare(own) ? call_nearest(own, busy, backlog) : call_any(busy)))
        weft__store(&busy->is_watched, false, RELAXED);
}

/* The worker will not look at its injector until its batch ends. */
static void call_if_held_up(struct weft__worker *to)
{
    int64_t began = weft__load(&to->batch_began, RELAXED);

    if (began != 0 && weft__policy_is_long_wait(weft__runtime_now(to->context.shared) - began))
        weft__call_watcher(to, 1);
}

/* Gives the tasks that a stopped worker will never see. */
static struct weft__link *push_and_notify(struct weft__worker *to, struct weft__task *task)
{
    bool is_pinned = task->flags & WEFT__TASK_PINNED;
    bool is_first = weft__inbox_push(is_pinned ? &to->pinned_inbox : &to->injector, &task->link);

    if (weft__park_notify(&to->park))
        interrupt(to);
    else if (is_first && !is_pinned && weft__could_use_watcher(to))
        call_if_held_up(to);
    /* The fence in the notification pairs with the one in weft__service_stop. */
    if (weft__unlikely(!is_pinned && weft__service_status(&to->service) == WEFT__STOPPED))
        return weft__inbox_take(&to->injector);
    return NULL;
}

void weft__deliver(struct weft__worker *to, struct weft__task *task)
{
    struct weft__registry *registry = to->registry;
    struct weft__worker *own = weft__own_worker(registry);
    bool is_visitor = !own;

    weft__watch_delivery(own, to, task);
    if (is_visitor)
        weft__fetch_add(&to->visitors, 1, RELAXED);
    weft__pass_on(registry, push_and_notify(to, task));
    /* Pairs with the wait in weft__registry_destroy. */
    if (is_visitor)
        weft__fetch_sub(&to->visitors, 1, RELEASE);
}

void weft__pass_on(struct weft__registry *registry, struct weft__link *chain)
{
    while (weft__unlikely(chain)) {
        struct weft__task *task = weft__task_of(chain);

        chain = chain->next;
        struct weft__link *stranded =
            push_and_notify(weft__place(registry, weft__own_worker(registry)), task);
        while (stranded) {
            struct weft__link *link = stranded;

            stranded = link->next;
            link->next = chain;
            chain = link;
        }
    }
}

/* A wake-up never allocates, so a full deque overflows. */
static void push_woken(struct weft__worker *own, struct weft__task *task)
{
    struct weft__run_queue *queue = weft__worker_queue_for(own, task);

    if (task->flags & WEFT__TASK_PINNED)
        weft__run_queue_push_pinned(queue, task);
    else
        weft__share(own,
                    weft__worker_or_overflow(own, task, weft__run_queue_try_ready(queue, task)));
}

/* Gives the calling worker if the woken task should run there, or else NULL. What the waker has
 * just written is in its cache, and it needs no system call to run the task. If that unbalances the
 * workers, stealing mends it. */
static struct weft__worker *taker_of(const struct weft__task *task)
{
    struct weft__worker *home = weft__worker_of(task->home);
    struct weft__worker *own = weft__own_worker(home->registry);

    return own == home || (own && !(task->flags & WEFT__TASK_PINNED) && own->registry->steals &&
                           own->node == home->node && own->runs_stealable)
               ? own
               : NULL;
}

WEFT__OUT_OF_LINE static void schedule_slowly(struct weft__task *task)
{
    struct weft__worker *own = taker_of(task);

    if (!own) {
        weft__deliver(weft__worker_of(task->home), task);
        return;
    }
    if (--own->unwatched_wakes < 0)
        weft__watch_wake(own, task);
    push_woken(own, task);
}

/* The usual wake-up makes no call, except in last place. */
void weft__schedule(struct weft__task *task)
{
    struct weft__worker *home = weft__worker_of(task->home);
    size_t length = 0;

    if (weft__unlikely(&home->context != weft__here ||
                       task->flags & (WEFT__TASK_PINNED | WEFT__TASK_GROUP) ||
                       home->unwatched_wakes <= 0 ||
                       (length = weft__run_queue_try_ready(&home->queue, task)) == 0)) {
        schedule_slowly(task);
        return;
    }
    home->unwatched_wakes--;
    weft__share(home, length);
}

/* The worker is about to pick the task itself, so it calls nobody for it. */
void weft__schedule_continuation(struct weft__task *task)
{
    struct weft__worker *own = taker_of(task);

    if (!own || task->flags & WEFT__TASK_PINNED) {
        schedule_slowly(task);
        return;
    }
    if (--own->unwatched_wakes < 0)
        weft__watch_wake(own, task);
    weft__worker_or_overflow(own, task,
                             weft__run_queue_try_fresh(weft__worker_queue_for(own, task), task));
}

int weft__schedule_spare_cpus(const struct weft__shared *shared)
{
    return weft__spare_cpus(WEFT__CONTAINER(shared, struct weft__registry, shared));
}

void weft__schedule_fork(struct weft__context *here)
{
    struct weft__worker *worker = weft__worker_of(here);

    if (weft__unlikely(weft__could_use_watcher(worker)))
        weft__call_watcher(worker, SIZE_MAX);
}

void weft__schedule_progress(struct weft__shared *shared)
{
    struct weft__registry *registry = WEFT__CONTAINER(shared, struct weft__registry, shared);

    /* Pairs with the fence of a shutdown, between setting the phase and counting tasks. */
    weft__fence(SEQ_CST);
    if (weft__load(&shared->phase, RELAXED) == WEFT__PHASE_OPEN)
        return;
    weft__registry_note_progress(registry);
    if (registry->options.on_caller_thread)
        weft__notify(registry->workers[0]);
}
