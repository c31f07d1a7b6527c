/* Finding a thread for a call: waking a sleeper, or starting a new one. */
#include "blocking/staffing.h"

struct start {
    struct weft__thread_pool *pool;
    bool has_begun;
};

static void create_thread(void *argument)
{
    struct start *start = argument;
    weft__thread thread;

    start->has_begun =
        weft__schedule_start_thread(&thread, weft__pool_run_thread, start->pool) == 0;
}

/* Called with the lock held, which it lets go. If it fails, it returns with the lock held again. */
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

    /* Calls now wait for a busy thread, or for the next submission to try again. */
    weft__lock(&pool->lock);
    pool->threads--;
    pool->is_starting = false;
    weft__fetch_sub(&pool->state, weft__pool_end_shortage(pool), RELAXED);
    return false;
}

int weft__pool_start_first_thread(struct weft__thread_pool *pool)
{
    if (pool->limits->ask_for_turn) {
        weft__fetch_and(&pool->places, ~(uint64_t)WEFT__POOL_HAS_NO_THREAD, RELAXED);
        return 1;
    }
    weft__lock(&pool->lock);
    /* If another submitter is starting the thread, this one waits to hear how that went. */
    while (weft__load(&pool->places, RELAXED) == (WEFT__POOL_HAS_NO_THREAD | WEFT__PLACE))
        weft__pool_await_announcement(pool);
    if (weft__load(&pool->places, RELAXED) != WEFT__POOL_HAS_NO_THREAD) {
        weft__unlock(&pool->lock);
        return 1;
    }

    /* The place keeps the new thread from retiring before the call has come. */
    weft__fetch_add(&pool->places, WEFT__PLACE, RELAXED);

    bool has_begun = start_thread(pool);
    if (has_begun)
        weft__lock(&pool->lock);
    weft__fetch_sub(&pool->places, has_begun ? WEFT__POOL_HAS_NO_THREAD : WEFT__PLACE, RELAXED);
    weft__pool_unlock_and_announce(pool);
    return has_begun ? 0 : -EAGAIN;
}

static struct weft__sleeper *claim_first_sleeper(struct weft__thread_pool *pool)
{
    /* Pairs with the releases in weft__pool_promote_sleeper and sleep_until_summoned. */
    return weft__exchange(&pool->first_sleeper, NULL, ACQUIRE);
}

/* With the lock held. */
static struct weft__sleeper *take_listed_sleeper(struct weft__thread_pool *pool)
{
    struct weft__list *link = weft__list_take(&pool->sleepers);

    return link ? WEFT__CONTAINER(link, struct weft__sleeper, link) : NULL;
}

/* With the lock held. */
static struct weft__sleeper *claim_sleeper(struct weft__thread_pool *pool)
{
    return claim_first_sleeper(pool) ?: take_listed_sleeper(pool);
}

void weft__pool_promote_sleeper(struct weft__thread_pool *pool)
{
    /* Pairs with claim_first_sleeper. */
    if (!weft__list_is_empty(&pool->sleepers) && !weft__load(&pool->first_sleeper, RELAXED))
        weft__store(&pool->first_sleeper, take_listed_sleeper(pool), RELEASE);
}

static void wake(struct weft__sleeper *sleeper)
{
    /* Pairs with the sleeper's load. A futex wake is harmless on memory that has gone. */
    weft__store(&sleeper->is_summoned, true, RELEASE);
    weft__futex_wake(&sleeper->is_summoned, 1);
}

void weft__pool_wake_all(struct weft__thread_pool *pool)
{
    for (struct weft__sleeper *sleeper; (sleeper = claim_sleeper(pool));) {
        weft__fetch_add(&pool->state, WEFT__SEEKER, RELAXED);
        wake(sleeper);
    }
}

void weft__pool_summon_and_unlock(struct weft__thread_pool *pool)
{
    struct weft__sleeper *sleeper = claim_sleeper(pool);

    if (sleeper) {
        weft__unlock(&pool->lock);
        wake(sleeper);
        return;
    }
    pool->is_short_handed = true;
    if (pool->is_starting || pool->threads >= pool->limits->threads || !start_thread(pool))
        weft__unlock(&pool->lock);
}

void weft__pool_summon(struct weft__thread_pool *pool)
{
    struct weft__sleeper *sleeper = claim_first_sleeper(pool);

    if (sleeper) {
        wake(sleeper);
        return;
    }
    weft__lock(&pool->lock);
    /* A thread may have taken the call meanwhile. If not, this gives the seeker straight back. */
    if (weft__pool_change_state(pool, -WEFT__SEEKER))
        weft__pool_summon_and_unlock(pool);
    else
        weft__unlock(&pool->lock);
}
