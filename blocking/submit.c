/* A pool as its users see it: submitting, withdrawing, counting, opening and closing. */
#include "blocking/dispatch.h"

void weft__thread_pool_init(struct weft__thread_pool *pool, struct weft__shared *shared,
                            const struct weft__blocking_limits *limits)
{
    *pool = (struct weft__thread_pool){.shared = shared,
                                       .limits = limits,
                                       .admitted = WEFT__POOL_HAS_NO_THREAD | WEFT__POOL_IS_CLOSED};
    weft__list_init(&pool->queue);
    weft__list_init(&pool->sleepers);
}

void weft__thread_pool_open(struct weft__thread_pool *pool, const struct weft__thread_setup *setup)
{
    weft__lock(&pool->lock);
    pool->setup = *setup;
    weft__store(&pool->started, 0, RELAXED);
    weft__store(&pool->finished, 0, RELAXED);
    weft__store(&pool->admitted, WEFT__POOL_HAS_NO_THREAD, RELAXED);
    weft__unlock(&pool->lock);
}

void weft__thread_pool_close(struct weft__thread_pool *pool)
{
    weft__lock(&pool->lock);
    weft__fetch_or(&pool->admitted, WEFT__POOL_IS_CLOSED, RELAXED);
    if (pool->limits->ask_for_turn) {
        weft__unlock(&pool->lock);
        while (weft__thread_pool_run_one(pool, 0)) {
        }
        return;
    }
    weft__dispatch_all_sleepers(pool);
    while (pool->threads + pool->retiring > 0)
        weft__dispatch_await_broadcast(pool);

    weft__thread last = pool->last_exited;
    bool has_exited = pool->has_exited;

    pool->has_exited = false;
    weft__unlock(&pool->lock);
    if (has_exited)
        weft__thread_join(last);
}

void weft__thread_pool_destroy(struct weft__thread_pool *pool)
{
    weft__thread_pool_set_paused(pool, false);
    /* Pairs with a submitter's last change of `state`. A submitter that goes on to dispatch makes
     * that change under the lock, so taking the lock waits for it. */
    while (weft__load(&pool->state, ACQUIRE) != 0)
        weft__thread_yield();
    weft__lock(&pool->lock);
    weft__unlock(&pool->lock);
}

static int admit(struct weft__thread_pool *pool, enum weft__if_full if_full)
{
    for (;;) {
        uint64_t seen = weft__load(&pool->admitted, RELAXED);

        if (weft__unlikely(seen & WEFT__POOL_IS_CLOSED))
            return -ESHUTDOWN;
        if (weft__unlikely(seen & WEFT__POOL_HAS_NO_THREAD)) {
            int status = weft__dispatch_first_thread(pool);

            if (status != WEFT__RETRY_ADMISSION)
                return status;
        } else if (if_full == WEFT__REFUSE_IF_FULL &&
                   seen / WEFT__ADMITTED_CALL >= pool->limits->queue) {
            return -EAGAIN;
        } else if (weft__cas(&pool->admitted, &seen, seen + WEFT__ADMITTED_CALL, RELAXED,
                             RELAXED)) {
            return 0;
        }
    }
}

int weft__thread_pool_submit(struct weft__thread_pool *pool, struct weft__blocking_call *call,
                             enum weft__if_full if_full)
{
    int cpu = weft__current_cpu();
    int status = admit(pool, if_full);

    if (status < 0)
        return status;
    weft__store(&pool->submitter_cpu, cpu, RELAXED);
    weft__inbox_push(&pool->submitted, &call->submission);
    if (weft__dispatch_change_state(pool, WEFT__QUEUED_CALL))
        weft__dispatch(pool);
    return 0;
}

bool weft__thread_pool_withdraw(struct weft__thread_pool *pool, struct weft__blocking_call *call)
{
    weft__lock(&pool->lock);
    weft__dispatch_drain_submitted(pool);

    bool is_queued = !weft__list_is_empty(&call->link);
    if (is_queued) {
        weft__list_remove(&call->link);
        weft__fetch_sub(&pool->admitted, WEFT__ADMITTED_CALL, RELAXED);
        weft__fetch_sub(&pool->state, WEFT__QUEUED_CALL, RELAXED);
    }
    weft__unlock(&pool->lock);
    return is_queued;
}

/* A pause counts as a searcher, so that no submitter dispatches a thread during it. */
void weft__thread_pool_set_paused(struct weft__thread_pool *pool, bool is_paused)
{
    weft__lock(&pool->lock);
    bool must_dispatch =
        is_paused != pool->is_paused &&
        weft__dispatch_change_state(pool, is_paused ? WEFT__SEARCHER : -WEFT__SEARCHER);
    pool->is_paused = is_paused;
    weft__unlock(&pool->lock);
    if (must_dispatch)
        weft__dispatch(pool);
}

struct weft__blocking_counts weft__thread_pool_count(struct weft__thread_pool *pool)
{
    weft__lock(&pool->lock);
    /* The load of `finished` pairs with a thread's addition, so that what a finished call did, such
     * as waking a task, is seen too. */
    struct weft__blocking_counts counts = {.threads = pool->threads,
                                           .idle_threads = pool->idle,
                                           .finished = weft__load(&pool->finished, ACQUIRE),
                                           .started = weft__load(&pool->started, RELAXED)};
    counts.queued = weft__load(&pool->admitted, RELAXED) / WEFT__ADMITTED_CALL;
    weft__unlock(&pool->lock);
    return counts;
}

struct awaited_call {
    struct weft__blocking_call call;
    void (*run)(void *argument);
    void *argument;
    struct weft__wakeup done;
};

static void run_awaited(struct weft__blocking_call *call)
{
    struct awaited_call *awaited = WEFT__CONTAINER(call, struct awaited_call, call);

    if (awaited->run)
        awaited->run(awaited->argument);
    weft__wakeup_fire(&awaited->done);
}

int weft__thread_pool_call(struct weft__thread_pool *pool, void (*run)(void *), void *argument)
{
    static const struct weft__blocking_call_methods methods = {.run = run_awaited};
    struct awaited_call awaited = {.call.methods = &methods, .run = run, .argument = argument};

    weft__wakeup_init(&awaited.done, NULL);

    int status = weft__thread_pool_submit(pool, &awaited.call, WEFT__WAIT_IF_FULL);
    if (status == 0)
        weft__wakeup_wait(&awaited.done, WEFT__NEVER);
    return status;
}
