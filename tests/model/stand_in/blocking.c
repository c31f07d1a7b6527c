/* The stand-in blocking pool. */
#include "stand_in/blocking.h"

#include "blocking/pool.h"
#include "checker/model.h"

static struct {
    struct weft__lock lock;
    struct weft__list calls;
    int threads[MODEL_THREADS];
    unsigned thread_count;
} pool;

void model_blocking_reset(void)
{
    memset(&pool, 0, sizeof pool);
    weft__list_init(&pool.calls);
}

void model_blocking_join(void)
{
    for (unsigned i = 0; i < pool.thread_count; i++)
        model_join(pool.threads[i]);
}

static void run_oldest_call(__attribute__((unused)) void *argument)
{
    weft__lock(&pool.lock);
    struct weft__list *link = weft__list_take(&pool.calls);
    weft__unlock(&pool.lock);

    if (link) {
        struct weft__blocking_call *call = WEFT__CONTAINER(link, struct weft__blocking_call, link);

        call->methods->run(call);
        call->methods->report(call);
    }
}

int weft__blocking_submit_call(__attribute__((unused)) struct weft__blocking_pools *real,
                               struct weft__blocking_call *call)
{
    weft__lock(&pool.lock);
    weft__list_append(&pool.calls, &call->link);
    pool.threads[pool.thread_count++] = model_spawn(run_oldest_call, NULL);
    weft__unlock(&pool.lock);
    return 0;
}

bool weft__blocking_withdraw_call(__attribute__((unused)) struct weft__blocking_pools *real,
                                  struct weft__blocking_call *call)
{
    weft__lock(&pool.lock);
    bool is_queued = !weft__list_is_empty(&call->link);
    if (is_queued)
        weft__list_remove(&call->link);
    weft__unlock(&pool.lock);
    return is_queued;
}
