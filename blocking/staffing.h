/* What a pool's submitters share with its threads. thread_pool.h gives the protocol. */
#pragma once

#include "blocking/thread_pool.h"

static inline uint32_t weft__seekers_in(int64_t state)
{
    return (uint32_t)state;
}

/* Says whether the caller has also added a seeker, for which it must summon a thread. */
static inline bool weft__pool_change_state(struct weft__thread_pool *pool, int64_t change)
{
    int64_t seen = weft__load(&pool->state, RELAXED);
    bool must_summon;

    /* A submitter's change releases its push to the change of a thread that is about to sleep, and
     * to that of each summoner. */
    do {
        must_summon = seen + change >= WEFT__READY_CALL && weft__seekers_in(seen + change) == 0;
    } while (!weft__cas(&pool->state, &seen, seen + change + (must_summon ? WEFT__SEEKER : 0),
                        ACQ_REL, RELAXED));
    return must_summon;
}

/* With the lock held. Moves the arrivals to the end of the queue. */
static inline void weft__pool_admit_arrivals(struct weft__thread_pool *pool)
{
    struct weft__list *last = pool->queue.previous;

    for (struct weft__link *link = weft__inbox_take_newest_first(&pool->arrivals), *older; link;
         link = older) {
        older = link->next;
        weft__list_prepend(last, &WEFT__CONTAINER(link, struct weft__blocking_call, arrival)->link);
    }
}

/* With the lock held. Gives the seeker that the pool held, or 0, to be taken out of `state`. */
static inline int64_t weft__pool_end_shortage(struct weft__thread_pool *pool)
{
    bool was_short_handed = pool->is_short_handed;

    pool->is_short_handed = false;
    return was_short_handed ? WEFT__SEEKER : 0;
}

/* Called once a thread has gone, or the start of the first has succeeded or failed. */
static inline void weft__pool_unlock_and_announce(struct weft__thread_pool *pool)
{
    weft__fetch_add(&pool->announcements, 1, RELAXED);
    weft__unlock(&pool->lock);
    weft__futex_wake(&pool->announcements, INT32_MAX);
}

/* Called and returns with the lock held. It may return early. */
static inline void weft__pool_await_announcement(struct weft__thread_pool *pool)
{
    uint32_t seen = weft__load(&pool->announcements, RELAXED);

    weft__unlock(&pool->lock);
    weft__futex_wait(&pool->announcements, seen, UINT64_MAX);
    weft__lock(&pool->lock);
}

/* Hands the caller's seeker to a thread. The caller does not hold the lock. */
void weft__pool_summon(struct weft__thread_pool *pool);

/* The same, with the lock held, which it lets go. */
void weft__pool_summon_and_unlock(struct weft__thread_pool *pool);

/* With the lock held. Lets the next summoner do without it. */
void weft__pool_promote_sleeper(struct weft__thread_pool *pool);

/* With the lock held. Wakes every sleeper, each with a new seeker. */
void weft__pool_wake_all(struct weft__thread_pool *pool);

/* For a pool that was seen to have no thread. Returns 0 if it has one now, and the caller a place
 * in its queue; 1 if the caller must look again; or -EAGAIN. */
int weft__pool_start_first_thread(struct weft__thread_pool *pool);

/* The body of a pool's thread. It takes the pool. */
void *weft__pool_run_thread(void *argument);
