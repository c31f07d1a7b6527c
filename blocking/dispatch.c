/* Finding a thread for a call: waking a sleeper, or starting a new one. */
#include "blocking/dispatch.h"

struct start {
    struct weft__thread_pool *pool;
    bool has_begun;
};

static void create_thread(void *argument)
{
    struct start *start = argument;
    weft__thread thread;

    start->has_begun =
        weft__schedule_start_thread(&thread, weft__thread_pool_main, start->pool) == 0;
}

/* Called with the lock held. On success it returns with the lock released, and on failure with the
 * lock held. */
static bool start_thread(struct weft__thread_pool *pool)
{
    const struct weft__thread_pool *own_pool = weft__thread_pool_current();
    struct start start = {.pool = pool};

    if (pool->limits->ask_for_turn) {
        pool->limits->ask_for_turn(pool);
        return false;
    }
    pool->threads++;
    pool->is_starting = true;
    weft__unlock(&pool->lock);
    if (own_pool && own_pool->setup.starter)
        weft__thread_pool_call(own_pool->setup.starter, create_thread, &start);
    else
        create_thread(&start);
    if (start.has_begun)
        return true;

    /* The queued calls now wait for a busy thread to finish, or for the next submitter to try
     * again. */
    weft__lock(&pool->lock);
    pool->threads--;
    pool->is_starting = false;
    weft__fetch_sub(&pool->state, weft__dispatch_take_held_searcher(pool), RELAXED);
    return false;
}

int weft__dispatch_first_thread(struct weft__thread_pool *pool)
{
    if (pool->limits->ask_for_turn) {
        weft__fetch_and(&pool->admitted, ~(uint64_t)WEFT__POOL_HAS_NO_THREAD, RELAXED);
        return WEFT__RETRY_ADMISSION;
    }
    weft__lock(&pool->lock);
    /* If another submitter is starting the first thread, this one waits for the outcome. */
    while (weft__load(&pool->admitted, RELAXED) == (WEFT__POOL_HAS_NO_THREAD | WEFT__ADMITTED_CALL))
        weft__dispatch_await_broadcast(pool);
    if (weft__load(&pool->admitted, RELAXED) != WEFT__POOL_HAS_NO_THREAD) {
        weft__unlock(&pool->lock);
        return WEFT__RETRY_ADMISSION;
    }

    /* Counting the call first keeps the new thread from retiring before the call is queued. */
    weft__fetch_add(&pool->admitted, WEFT__ADMITTED_CALL, RELAXED);

    bool has_begun = start_thread(pool);
    if (has_begun)
        weft__lock(&pool->lock);
    weft__fetch_sub(&pool->admitted, has_begun ? WEFT__POOL_HAS_NO_THREAD : WEFT__ADMITTED_CALL,
                    RELAXED);
    weft__dispatch_unlock_and_broadcast(pool);
    return has_begun ? 0 : -EAGAIN;
}

static struct weft__sleeper *take_first_sleeper(struct weft__thread_pool *pool)
{
    /* Pairs with the releases in weft__dispatch_promote_sleeper and sleep_until_woken. */
    return weft__exchange(&pool->first_sleeper, NULL, ACQUIRE);
}

/* With the lock held. */
static struct weft__sleeper *take_listed_sleeper(struct weft__thread_pool *pool)
{
    struct weft__list *link = weft__list_take(&pool->sleepers);

    return link ? WEFT__CONTAINER(link, struct weft__sleeper, link) : NULL;
}

/* With the lock held. */
static struct weft__sleeper *take_sleeper(struct weft__thread_pool *pool)
{
    return take_first_sleeper(pool) ?: take_listed_sleeper(pool);
}

void weft__dispatch_promote_sleeper(struct weft__thread_pool *pool)
{
    /* Pairs with take_first_sleeper. */
    if (!weft__list_is_empty(&pool->sleepers) && !weft__load(&pool->first_sleeper, RELAXED))
        weft__store(&pool->first_sleeper, take_listed_sleeper(pool), RELEASE);
}

static void wake(struct weft__sleeper *sleeper)
{
    /* Pairs with the load in await_wake. The sleeper is on its thread's stack and may be gone after
     * the store, but a futex wake is harmless on any address. */
    weft__store(&sleeper->is_woken, true, RELEASE);
    weft__futex_wake(&sleeper->is_woken, 1);
}

void weft__dispatch_all_sleepers(struct weft__thread_pool *pool)
{
    for (struct weft__sleeper *sleeper; (sleeper = take_sleeper(pool));) {
        weft__fetch_add(&pool->state, WEFT__SEARCHER, RELAXED);
        wake(sleeper);
    }
}

void weft__dispatch_and_unlock(struct weft__thread_pool *pool)
{
    struct weft__sleeper *sleeper = take_sleeper(pool);

    if (sleeper) {
        weft__unlock(&pool->lock);
        wake(sleeper);
        return;
    }
    pool->holds_searcher = true;
    if (pool->is_starting || pool->threads >= pool->limits->threads || !start_thread(pool))
        weft__unlock(&pool->lock);
}

void weft__dispatch(struct weft__thread_pool *pool)
{
    struct weft__sleeper *sleeper = take_first_sleeper(pool);

    if (sleeper) {
        wake(sleeper);
        return;
    }
    weft__lock(&pool->lock);
    /* A thread may have taken the call meanwhile. So this gives up the searcher, and gets it back
     * at once if a call is still queued. */
    if (weft__dispatch_change_state(pool, -WEFT__SEARCHER))
        weft__dispatch_and_unlock(pool);
    else
        weft__unlock(&pool->lock);
}
