/* The life of a pool's thread: it takes calls, spins, sleeps and retires. */
#include "base/inheritance.h"
#include "blocking/dispatch.h"
#include "blocking/spinning.h"
#include "task/scheduler.h"

/* The last thread of a closed pool cannot retire while a submission or a thread's start is under
 * way. It checks again this often. */
#define CLOSING_PAUSE WEFT_MS(1)

enum {
    SPINS_PER_CLOCK_READ = 16
};

static __thread struct weft__thread_pool *own_pool;

struct weft__thread_pool *weft__thread_pool_current(void)
{
    return own_pool;
}

static bool is_closed(const struct weft__thread_pool *pool)
{
    return weft__load(&pool->admitted, RELAXED) & WEFT__POOL_IS_CLOSED;
}

static bool await_wake(struct weft__sleeper *sleeper, int64_t deadline)
{
    /* Pairs with wake. */
    while (!weft__load(&sleeper->is_woken, ACQUIRE)) {
        if (!weft__futex_wait(&sleeper->is_woken, false, (uint64_t)deadline))
            return false;
    }
    return true;
}

/* With the lock held. Returns false if a dispatcher has already taken the sleeper, and is about to
 * wake it. */
static bool withdraw_sleeper(struct weft__thread_pool *pool, struct weft__sleeper *sleeper)
{
    if (weft__list_is_empty(&sleeper->link))
        return weft__cas(&pool->first_sleeper, &sleeper, NULL, RELAXED, RELAXED);
    weft__list_remove(&sleeper->link);
    return true;
}

/* Called and returns with the lock held. Returns true if a dispatcher woke the thread, which is
 * then a searcher, and false if it timed out. */
static bool sleep_until_woken(struct weft__thread_pool *pool)
{
    struct weft__sleeper sleeper = {.is_woken = false};
    bool is_closing = is_closed(pool), is_woken;
    int64_t timeout = is_closing ? CLOSING_PAUSE : pool->limits->keep_alive;

    weft__note_write(&sleeper.is_woken);
    weft__list_init(&sleeper.link);
    /* Pairs with take_first_sleeper. */
    struct weft__sleeper *displaced = weft__exchange(&pool->first_sleeper, &sleeper, RELEASE);
    if (displaced)
        weft__list_prepend(&pool->sleepers, &displaced->link);
    pool->idle++;
    weft__unlock(&pool->lock);
    do
        is_woken = await_wake(&sleeper, weft__clock_after(timeout));
    while (!is_woken && !is_closing && weft__thread_has_children());
    weft__lock(&pool->lock);
    if (!is_woken && !withdraw_sleeper(pool, &sleeper)) {
        weft__unlock(&pool->lock);
        is_woken = await_wake(&sleeper, WEFT__NEVER);
        weft__lock(&pool->lock);
    }
    pool->idle--;
    return is_woken;
}

/* With the lock held. Returns whether the caller may retire: another thread remains, or no call is
 * admitted. A thread that is being started does not count, since its start may fail. */
static bool try_to_retire(struct weft__thread_pool *pool)
{
    uint64_t empty = weft__load(&pool->admitted, RELAXED) & WEFT__POOL_IS_CLOSED;

    if (pool->threads - pool->is_starting > 1)
        return true;
    return !pool->is_starting &&
           weft__cas(&pool->admitted, &empty, empty | WEFT__POOL_HAS_NO_THREAD, RELAXED, RELAXED);
}

/* With the lock held. */
static struct weft__blocking_call *dequeue(struct weft__thread_pool *pool)
{
    if (pool->is_paused)
        return NULL;
    if (weft__list_is_empty(&pool->queue))
        weft__dispatch_drain_submitted(pool);

    struct weft__list *link = weft__list_take(&pool->queue);
    return link ? WEFT__CONTAINER(link, struct weft__blocking_call, link) : NULL;
}

/* A searcher calls this with the lock held, once it has taken a call from the queue. It stops
 * searching, and unlocks. */
WEFT__INLINE void count_start(struct weft__thread_pool *pool)
{
    weft__store(&pool->started, weft__load(&pool->started, RELAXED) + 1, RELAXED);
    weft__fetch_sub(&pool->admitted, WEFT__ADMITTED_CALL, RELAXED);
    if (weft__dispatch_change_state(pool, -WEFT__QUEUED_CALL - WEFT__SEARCHER)) {
        weft__dispatch_and_unlock(pool);
    } else {
        weft__dispatch_promote_sleeper(pool);
        weft__unlock(&pool->lock);
    }
}

/* A searcher calls this with the lock held. Returns a call, with the lock released; or NULL, with
 * the lock held, if the thread is to retire. Either way the thread has stopped searching. */
static struct weft__blocking_call *next_call(struct weft__thread_pool *pool)
{
    struct weft__blocking_call *call;

    while (!(call = dequeue(pool))) {
        if (weft__dispatch_change_state(pool,
                                        -WEFT__SEARCHER - weft__dispatch_take_held_searcher(pool)))
            continue;
        if (is_closed(pool) && try_to_retire(pool))
            return NULL;
        while (!sleep_until_woken(pool)) {
            if (try_to_retire(pool))
                return NULL;
        }
    }
    count_start(pool);
    return call;
}

/* Makes the call, and makes the thread a searcher again. Returns whether it is the only one. */
static bool make_call(struct weft__thread_pool *pool, struct weft__blocking_call *call)
{
    const struct weft__blocking_call_methods *methods = call->methods;

    methods->run(call);

    /* The thread becomes a searcher before it reports. A task that reacts to the report by
     * submitting another call then wakes no other thread. */
    int64_t state = weft__fetch_add(&pool->state, WEFT__SEARCHER, RELAXED);

    if (methods->report)
        methods->report(call);
    /* Pairs with weft__thread_pool_count. */
    weft__fetch_add(&pool->finished, 1, RELEASE);
    return weft__searchers_in(state) == 0;
}

static bool has_queued_call(const struct weft__thread_pool *pool)
{
    return weft__load(&pool->state, RELAXED) >= WEFT__QUEUED_CALL;
}

/* Each of the pool's running calls may be using a CPU, so spinning needs one more than that. */
static bool has_idle_cpu(const struct weft__thread_pool *pool)
{
    int64_t running =
        (int64_t)(weft__load(&pool->started, RELAXED) - weft__load(&pool->finished, RELAXED));

    return weft__schedule_idle_cpus(pool->shared) > running;
}

static void spin(const struct weft__thread_pool *pool, int64_t deadline)
{
    if (pool->shared->has_virtual_time || !has_idle_cpu(pool))
        return;
    while (weft__current_cpu() != weft__load(&pool->submitter_cpu, RELAXED) &&
           weft__clock() < deadline) {
        for (unsigned spins = 0; spins < SPINS_PER_CLOCK_READ; spins++) {
            if (has_queued_call(pool))
                return;
            weft__spin_hint();
        }
    }
}

/* Called with the lock held, by a searcher. Returns with it held, when the thread is to retire. */
static void serve(struct weft__thread_pool *pool)
{
    int64_t mean_wait = WEFT__FIRST_MEAN_WAIT, idle_since = 0;

    for (struct weft__blocking_call *call; (call = next_call(pool));) {
        if (idle_since)
            mean_wait = weft__mean_wait_after(mean_wait, weft__clock() - idle_since);

        bool is_only_searcher = make_call(pool, call);

        idle_since = has_queued_call(pool) ? 0 : weft__clock();
        if (idle_since && is_only_searcher && weft__thread_pool_spin_time(mean_wait) > 0)
            spin(pool, idle_since + weft__thread_pool_spin_time(mean_wait));
        weft__lock(&pool->lock);
    }
}

static void set_up(struct weft__thread_pool *pool)
{
    const struct weft__thread_setup *setup = &pool->setup;

    weft__thread_name(pool->limits->thread_name, setup->role, -1);
    weft__thread_set_timer_slack(setup->timer_slack);
    if (pool->limits->cpus)
        weft__thread_unbind(pool->limits->cpus);
    if (setup->priority != WEFT_BLOCKING_PRIORITY_NORMAL) {
        struct weft__thread_identity self = weft__thread_identify();

        weft__thread_lower_priority(&self, setup->priority == WEFT_BLOCKING_PRIORITY_LOW
                                               ? WEFT__PRIORITY_LOW
                                               : WEFT__PRIORITY_IDLE);
    }
    if (!setup->on_start)
        return;

    /* A retiring thread may still be in its stop hook. The program is promised that no more threads
     * than the limit are between their two hooks, so this one waits. */
    weft__lock(&pool->lock);
    while (pool->threads + pool->retiring > pool->limits->threads)
        weft__dispatch_await_broadcast(pool);
    weft__unlock(&pool->lock);
    setup->on_start(setup->context);
}

/* Called with the lock held, and returns with it released. */
static void retire(struct weft__thread_pool *pool)
{
    pool->threads--;
    pool->retiring++;
    weft__unlock(&pool->lock);
    if (pool->setup.on_stop)
        pool->setup.on_stop(pool->setup.context);

    /* Closing the pool does not join a thread that must outlive its child processes. So that thread
     * must not touch the pool once it has unlocked it. */
    bool has_children = weft__thread_must_outlive_children();

    weft__lock(&pool->lock);
    weft__thread previous = pool->last_exited;
    bool has_previous = pool->has_exited;

    if (!has_children) {
        pool->last_exited = weft__thread_self();
        pool->has_exited = true;
    }
    pool->retiring--;
    weft__dispatch_unlock_and_broadcast(pool);
    if (has_children)
        weft__thread_outlive_children();
    else if (has_previous)
        weft__thread_join(previous);
}

void *weft__thread_pool_main(void *argument)
{
    struct weft__thread_pool *pool = argument;
    struct weft__context context = {.shared = pool->shared};

    own_pool = pool;
    weft__here = &context;
    set_up(pool);
    weft__lock(&pool->lock);
    pool->is_starting = false;
    weft__fetch_add(&pool->state, WEFT__SEARCHER - weft__dispatch_take_held_searcher(pool),
                    RELAXED);
    serve(pool);
    retire(pool);
    weft__here = NULL;
    own_pool = NULL;
    return NULL;
}

/* With the lock held. */
static struct weft__blocking_call *draw_call(struct weft__thread_pool *pool, unsigned draw)
{
    uint64_t queued = weft__load(&pool->admitted, RELAXED) / WEFT__ADMITTED_CALL;
    struct weft__list *link;

    if (queued == 0)
        return NULL;
    weft__dispatch_drain_submitted(pool);
    link = pool->queue.next;
    for (draw %= queued < pool->limits->threads ? queued : pool->limits->threads; draw > 0; draw--)
        link = link->next;
    weft__list_remove(link);
    return WEFT__CONTAINER(link, struct weft__blocking_call, link);
}

bool weft__thread_pool_run_one(struct weft__thread_pool *pool, unsigned draw)
{
    struct weft__context context = {.shared = pool->shared}, *outer_context = weft__here;
    struct weft__thread_pool *outer_pool = own_pool;

    weft__lock(&pool->lock);
    weft__fetch_sub(&pool->state, weft__dispatch_take_held_searcher(pool), RELAXED);

    struct weft__blocking_call *call = draw_call(pool, draw);
    if (!call) {
        weft__unlock(&pool->lock);
        return false;
    }
    weft__fetch_add(&pool->state, WEFT__SEARCHER, RELAXED);
    count_start(pool);

    const struct weft__blocking_call_methods *methods = call->methods;

    own_pool = pool;
    weft__here = &context;
    if (pool->setup.on_start)
        pool->setup.on_start(pool->setup.context);
    methods->run(call);
    if (methods->report)
        methods->report(call);
    weft__fetch_add(&pool->finished, 1, RELAXED);
    if (pool->setup.on_stop)
        pool->setup.on_stop(pool->setup.context);
    weft__here = outer_context;
    own_pool = outer_pool;
    return true;
}
