/* Dispatching threads: the internals that a pool's submitters and its threads share. thread_pool.h
 * has the protocol. */
#pragma once

#include "blocking/thread_pool.h"

static inline uint32_t weft__searchers_in(int64_t state)
{
    return (uint32_t)state;
}

/* Adds `change` to `state`. If that would leave a call and no searcher, it adds a searcher too and
 * returns true, and the caller must dispatch a thread. */
static inline bool weft__dispatch_change_state(struct weft__thread_pool *pool, int64_t change)
{
    int64_t seen = weft__load(&pool->state, RELAXED);
    bool must_dispatch;

    /* A submitter's release pairs with the acquire here of each thread that is about to sleep or to
     * dispatch, so that this thread sees the submitter's push. */
    do {
        must_dispatch =
            seen + change >= WEFT__QUEUED_CALL && weft__searchers_in(seen + change) == 0;
    } while (!weft__cas(&pool->state, &seen, seen + change + (must_dispatch ? WEFT__SEARCHER : 0),
                        ACQ_REL, RELAXED));
    return must_dispatch;
}

/* With the lock held. Moves the calls in `submitted` to the end of `queue`, oldest first. */
static inline void weft__dispatch_drain_submitted(struct weft__thread_pool *pool)
{
    struct weft__list *last = pool->queue.previous;

    for (struct weft__link *link = weft__inbox_take_newest_first(&pool->submitted), *older; link;
         link = older) {
        older = link->next;
        weft__list_prepend(last,
                           &WEFT__CONTAINER(link, struct weft__blocking_call, submission)->link);
    }
}

/* With the lock held. Returns WEFT__SEARCHER if the pool was holding one, or else 0. The caller
 * subtracts the result from `state`. */
static inline int64_t weft__dispatch_take_held_searcher(struct weft__thread_pool *pool)
{
    bool held_searcher = pool->holds_searcher;

    pool->holds_searcher = false;
    return held_searcher ? WEFT__SEARCHER : 0;
}

/* Unlocks the pool, and wakes the threads that wait below. The caller has retired, or has tried to
 * start the pool's first thread. */
static inline void weft__dispatch_unlock_and_broadcast(struct weft__thread_pool *pool)
{
    weft__fetch_add(&pool->broadcasts, 1, RELAXED);
    weft__unlock(&pool->lock);
    weft__futex_wake(&pool->broadcasts, INT32_MAX);
}

/* Called and returns with the lock held. It may return early. */
static inline void weft__dispatch_await_broadcast(struct weft__thread_pool *pool)
{
    uint32_t seen = weft__load(&pool->broadcasts, RELAXED);

    weft__unlock(&pool->lock);
    weft__futex_wait(&pool->broadcasts, seen, UINT64_MAX);
    weft__lock(&pool->lock);
}

/* Wakes or starts a thread, which takes over the searcher that the caller has added. The caller
 * does not hold the lock. */
void weft__dispatch(struct weft__thread_pool *pool);

/* Does the same for a caller that holds the lock, and unlocks. */
void weft__dispatch_and_unlock(struct weft__thread_pool *pool);

/* With the lock held. Refills `first_sleeper` from the list, so that the next dispatch needs no
 * lock. */
void weft__dispatch_promote_sleeper(struct weft__thread_pool *pool);

/* With the lock held. Wakes every sleeping thread, and adds a searcher for each. */
void weft__dispatch_all_sleepers(struct weft__thread_pool *pool);

#define WEFT__RETRY_ADMISSION 1

/* For a submitter that has seen WEFT__POOL_HAS_NO_THREAD. Returns 0 if it has started a thread and
 * counted the caller's call in `admitted`; WEFT__RETRY_ADMISSION if the caller must read `admitted`
 * again; or -EAGAIN. */
int weft__dispatch_first_thread(struct weft__thread_pool *pool);

/* The body of a pool's thread. It takes the pool. */
void *weft__thread_pool_main(void *argument);
