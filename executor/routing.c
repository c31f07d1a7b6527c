/* Where a woken or new task goes. */
#include "executor/routing.h"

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

    if (own && !weft__is_spare(own))
        return weft__policy_place(own->number, own->peers, own->peer_count, loads,
                                  &own->context.random);
    if (weft__unlikely(outsider.state == 0))
        weft__random_seed(&outsider, (uintptr_t)&outsider);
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

static void interrupt(struct weft__worker *worker)
{
    if (!weft__is_spare(worker) && worker->registry->steals)
        weft__fetch_sub(&worker->registry->parked, 1, RELAXED);
    weft__store(&worker->was_roused_from_outside, !weft__own_worker(worker->registry), RELAXED);
    worker->driver->methods->interrupt(worker->driver);
}

void weft__notify(struct weft__worker *worker)
{
    if (weft__park_notify(&worker->park))
        interrupt(worker);
}

static bool call(struct weft__worker *worker)
{
    if (weft__service_status(&worker->service) != WEFT__SERVING ||
        !weft__park_rouse(&worker->park, WEFT__CALLED))
        return false;
    weft__fetch_add(&worker->registry->searching, 1, RELAXED);
    interrupt(worker);
    return true;
}

bool weft__call_helper(struct weft__worker *busy, size_t backlog)
{
    unsigned count = backlog < UINT_MAX ? (unsigned)backlog : UINT_MAX;

    for (unsigned i = 0; i < busy->peer_count; i++) {
        if (weft__policy_steal_count(count, busy->peers[i].distance) == 0)
            break;
        if (call(busy->registry->workers[busy->peers[i].worker]))
            return true;
    }
    return false;
}

/* Gives the tasks that a stopped worker will never see. */
static struct weft__link *push_and_notify(struct weft__worker *to, struct weft__task *task)
{
    bool is_pinned = task->flags & WEFT__TASK_PINNED;

    weft__inbox_push(is_pinned ? &to->pinned_inbox : &to->injector, &task->link);
    weft__notify(to);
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

static void push_own(struct weft__worker *own, struct weft__task *task)
{
    size_t backlog = weft__worker_push_woken(own, task);

    /* Between polls, the next batch is about to weigh the whole backlog. */
    if (own->context.task)
        weft__share(own, backlog);
}

WEFT__OUT_OF_LINE static void schedule_from_afar(struct weft__task *task)
{
    struct weft__worker *home = weft__worker_of(task->home);
    struct weft__worker *own = weft__own_worker(home->registry);

    /* What the waker has just written is in its cache, and it needs no system call to run the task.
     * If that unbalances the workers, stealing mends it. */
    if (own && !(task->flags & WEFT__TASK_PINNED) && own->registry->steals &&
        own->node == home->node && own->runs_stealable) {
        if (--own->unwatched_wakes < 0)
            weft__watch_wake(own, task);
        push_own(own, task);
    } else {
        weft__deliver(home, task);
    }
}

WEFT__INLINE void schedule_at_home(struct weft__task *task)
{
    if (task->flags & WEFT__TASK_PINNED)
        weft__worker_push_pinned(weft__worker_of(task->home), task);
    else
        push_own(weft__worker_of(task->home), task);
}

WEFT__COLD static void schedule_watched(struct weft__task *task)
{
    weft__watch_wake(weft__worker_of(task->home), task);
    schedule_at_home(task);
}

void weft__schedule(struct weft__task *task)
{
    if (weft__unlikely(task->home != weft__here))
        schedule_from_afar(task);
    else if (weft__unlikely(--weft__worker_of(task->home)->unwatched_wakes < 0))
        schedule_watched(task);
    else
        schedule_at_home(task);
}

void weft__schedule_fork(struct weft__context *here)
{
    struct weft__worker *worker = weft__worker_of(here);
    struct weft__registry *registry = worker->registry;

    if (weft__unlikely(weft__load(&registry->parked, RELAXED) > 0) &&
        weft__load(&registry->searching, RELAXED) == 0)
        weft__call_helper(worker, SIZE_MAX);
}

void weft__schedule_progress(struct weft__host *host)
{
    struct weft__registry *registry = WEFT__CONTAINER(host, struct weft__registry, host);

    /* Pairs with the fence of a shutdown, between setting the phase and counting tasks. */
    weft__fence(SEQ_CST);
    if (weft__load(&host->phase, RELAXED) == WEFT__PHASE_OPEN)
        return;
    weft__registry_note_progress(registry);
    if (registry->options.on_caller_thread)
        weft__notify(registry->workers[0]);
}
