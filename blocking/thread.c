/* The life of a pool's thread: it takes calls, spins, sleeps and retires. */
#include "base/inheritance.h"
#include "blocking/spinning.h"
#include "blocking/staffing.h"
#include "task/scheduler.h"

/* The last thread of a closed pool may have to outlast a submission or a start that has begun. */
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
    return weft__load(&pool->places, RELAXED) & WEFT__POOL_IS_CLOSED;
}

static bool await_summons(struct weft__sleeper *sleeper, int64_t deadline)
{
    /* Pairs with wake. */
    while (!weft__load(&sleeper->is_summoned, ACQUIRE)) {
        if (!weft__futex_wait(&sleeper->is_summoned, false, (uint64_t)deadline))
            return false;
    }
    return true;
}

/* With the lock held. Returns false if a summoner has claimed the sleeper already. */
static bool withdraw_sleeper(struct weft__thread_pool *pool, struct weft__sleeper *sleeper)
{
    if (weft__list_is_empty(&sleeper->link))
        return weft__cas(&pool->first_sleeper, &sleeper, NULL, RELAXED, RELAXED);
    weft__list_remove(&sleeper->link);
    return true;
}

/* Called and returns with the lock held. After true, the thread has a seeker. */
static bool sleep_until_summoned(struct weft__thread_pool *pool)
{
    struct weft__sleeper sleeper = {.is_summoned = false};
    bool is_closing = is_closed(pool), is_summoned;
    int64_t patience = is_closing ? CLOSING_PAUSE : pool->limits->keep_alive;

    weft__note_write(&sleeper.is_summoned);
    weft__list_init(&sleeper.link);
    /* Pairs with claim_first_sleeper. */
    struct weft__sleeper *displaced = weft__exchange(&pool->first_sleeper, &sleeper, RELEASE);
    if (displaced)
        weft__list_prepend(&pool->sleepers, &displaced->link);
    pool->idle++;
    weft__unlock(&pool->lock);
    do
        is_summoned = await_summons(&sleeper, weft__clock_after(patience));
    while (!is_summoned && !is_closing && weft__thread_has_children());
    weft__lock(&pool->lock);
    if (!is_summoned && !withdraw_sleeper(pool, &sleeper)) {
        weft__unlock(&pool->lock);
        is_summoned = await_summons(&sleeper, WEFT__NEVER);
        weft__lock(&pool->lock);
    }
    pool->idle--;
    return is_summoned;
}

/* With the lock held. A thread that is starting may yet fail to, so it does not count as another.
 */
static bool try_to_retire(struct weft__thread_pool *pool)
{
    uint64_t empty = weft__load(&pool->places, RELAXED) & WEFT__POOL_IS_CLOSED;

    if (pool->threads - pool->is_starting > 1)
        return true;
    return !pool->is_starting &&
           weft__cas(&pool->places, &empty, empty | WEFT__POOL_HAS_NO_THREAD, RELAXED, RELAXED);
}

/* With the lock held. */
static struct weft__blocking_call *dequeue(struct weft__thread_pool *pool)
{
    if (pool->is_held)
        return NULL;
    if (weft__list_is_empty(&pool->queue))
        weft__pool_admit_arrivals(pool);

    struct weft__list *link = weft__list_take(&pool->queue);
    return link ? WEFT__CONTAINER(link, struct weft__blocking_call, link) : NULL;
}

/* Called with the lock held, which it lets go, by a seeker that has taken a call from the queue. */
WEFT__INLINE void count_start(struct weft__thread_pool *pool)
{
    weft__store(&pool->started, weft__load(&pool->started, RELAXED) + 1, RELAXED);
    weft__fetch_sub(&pool->places, WEFT__PLACE, RELAXED);
    if (weft__pool_change_state(pool, -WEFT__READY_CALL - WEFT__SEEKER)) {
        weft__pool_summon_and_unlock(pool);
    } else {
        weft__pool_promote_sleeper(pool);
        weft__unlock(&pool->lock);
    }
}

/* Called with the lock held, by a seeker. Gives a call and lets the lock go; or gives NULL and
 * keeps the lock, if the thread is to retire. Either way the thread is no seeker afterwards. */
static struct weft__blocking_call *next_call(struct weft__thread_pool *pool)
{
    struct weft__blocking_call *call;

    while (!(call = dequeue(pool))) {
        if (weft__pool_change_state(pool, -WEFT__SEEKER - weft__pool_end_shortage(pool)))
            continue;
        if (is_closed(pool) && try_to_retire(pool))
            return NULL;
        while (!sleep_until_summoned(pool)) {
            if (try_to_retire(pool))
                return NULL;
        }
    }
    count_start(pool);
    return call;
}

/* Makes the call, and leaves the thread a seeker. Says whether it is the only one. */
static bool make_call(struct weft__thread_pool *pool, struct weft__blocking_call *call)
{
    const struct weft__blocking_call_methods *methods = call->methods;

    methods->run(call);

    /* This comes before the report, so that whoever answers it with the next call wakes nobody. */
    int64_t state = weft__fetch_add(&pool->state, WEFT__SEEKER, RELAXED);

    if (methods->report)
        methods->report(call);
    /* Pairs with weft__thread_pool_count. */
    weft__fetch_add(&pool->finished, 1, RELEASE);
    return weft__seekers_in(state) == 0;
}

static bool has_ready_call(const struct weft__thread_pool *pool)
{
    return weft__load(&pool->state, RELAXED) >= WEFT__READY_CALL;
}

/* Any of the pool's other calls may be computing, or about to. */
static bool has_spare_cpu(const struct weft__thread_pool *pool)
{
    int64_t running =
        (int64_t)(weft__load(&pool->started, RELAXED) - weft__load(&pool->finished, RELAXED));

    return weft__schedule_idle_cpus(pool->shared) > running;
}

static void spin(const struct weft__thread_pool *pool, int64_t deadline)
{
    if (pool->shared->has_virtual_time || !has_spare_cpu(pool))
        return;
    while (weft__current_cpu() != weft__load(&pool->submitter_cpu, RELAXED) &&
           weft__clock() < deadline) {
        for (unsigned spins = 0; spins < SPINS_PER_CLOCK_READ; spins++) {
            if (has_ready_call(pool))
                return;
            weft__spin_hint();
        }
    }
}

/* Called with the lock held, by a seeker. Returns with it held, when the thread is to retire. */
static void serve(struct weft__thread_pool *pool)
{
    int64_t mean_wait = WEFT__FIRST_MEAN_WAIT, idle_since = 0;

    for (struct weft__blocking_call *call; (call = next_call(pool));) {
        if (idle_since)
            mean_wait = weft__mean_wait_after(mean_wait, weft__clock() - idle_since);

        bool is_only_seeker = make_call(pool, call);

        idle_since = has_ready_call(pool) ? 0 : weft__clock();
        if (idle_since && is_only_seeker && weft__spin_time(mean_wait) > 0)
            spin(pool, idle_since + weft__spin_time(mean_wait));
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

    /* No more threads than the limit may be between their hooks. */
    weft__lock(&pool->lock);
    while (pool->threads + pool->retiring > pool->limits->threads)
        weft__pool_await_announcement(pool);
    weft__unlock(&pool->lock);
    setup->on_start(setup->context);
}

/* Called with the lock held, which it lets go. */
static void retire(struct weft__thread_pool *pool)
{
    pool->threads--;
    pool->retiring++;
    weft__unlock(&pool->lock);
    if (pool->setup.on_stop)
        pool->setup.on_stop(pool->setup.context);

    /* The pool does not join a thread that must outlive its children, so that touches no pool
     * afterwards. */
    bool has_children = weft__thread_must_outlive_children();

    weft__lock(&pool->lock);
    weft__thread previous = pool->last_exited;
    bool has_previous = pool->has_exited;

    if (!has_children) {
        pool->last_exited = weft__thread_self();
        pool->has_exited = true;
    }
    pool->retiring--;
    weft__pool_unlock_and_announce(pool);
    if (has_children)
        weft__thread_outlive_children();
    else if (has_previous)
        weft__thread_join(previous);
}

void *weft__pool_run_thread(void *argument)
{
    struct weft__thread_pool *pool = argument;
    struct weft__context context = {.shared = pool->shared};

    own_pool = pool;
    weft__here = &context;
    set_up(pool);
    weft__lock(&pool->lock);
    pool->is_starting = false;
    weft__fetch_add(&pool->state, WEFT__SEEKER - weft__pool_end_shortage(pool), RELAXED);
    serve(pool);
    retire(pool);
    weft__here = NULL;
    own_pool = NULL;
    return NULL;
}

/* With the lock held. */
static struct weft__blocking_call *draw_call(struct weft__thread_pool *pool, unsigned draw)
{
    uint64_t queued = weft__load(&pool->places, RELAXED) / WEFT__PLACE;
    struct weft__list *link;

    if (queued == 0)
        return NULL;
    weft__pool_admit_arrivals(pool);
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
    weft__fetch_sub(&pool->state, weft__pool_end_shortage(pool), RELAXED);

    struct weft__blocking_call *call = draw_call(pool, draw);
    if (!call) {
        weft__unlock(&pool->lock);
        return false;
    }
    weft__fetch_add(&pool->state, WEFT__SEEKER, RELAXED);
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
