/* The blocking pool's queue and threads. */
#include "blocking/pool.h"

enum {
    SPINS = 400 /* about the cost of the sleep and wake-up that they may save */
};

struct sleeper {
    struct weft__list link; /* unlinked by whoever will fire the wakeup */
    struct weft__wakeup wakeup;
};

void weft__blocking_init(struct weft__blocking_pool *pool, struct weft__host *host)
{
    *pool = (struct weft__blocking_pool){.host = host, .end = &pool->oldest};
    weft__list_init(&pool->submitters);
    weft__list_init(&pool->sleepers);
}

static void enqueue(struct weft__blocking_pool *pool, struct weft__task *job)
{
    job->link.next = NULL;
    *pool->end = &job->link;
    pool->end = &job->link.next;
    pool->queued++;
    weft__store(&pool->has_jobs, true, RELAXED);
}

/* Removes the job at `at`, and gives its place to the first submitter that waits. */
static struct weft__task *dequeue(struct weft__blocking_pool *pool, struct weft__link **at)
{
    struct weft__link *link = *at;
    struct weft__list *waiting = weft__list_take(&pool->submitters);

    if (!(*at = link->next))
        pool->end = at;
    weft__store(&pool->has_jobs, --pool->queued > 0, RELAXED);
    if (waiting)
        enqueue(pool, WEFT__CONTAINER(waiting, struct weft__blocking_submitter, link)->job);
    return WEFT__CONTAINER(link, struct weft__task, link);
}

static struct weft__wakeup *claim_sleeper(struct weft__blocking_pool *pool)
{
    struct weft__list *link = weft__list_take(&pool->sleepers);

    if (!link)
        return NULL;
    pool->idle--;
    pool->seeking++;
    return &WEFT__CONTAINER(link, struct sleeper, link)->wakeup;
}

static void *run_thread(void *argument);

/* Sees to it that some thread will look at the queue. It is enough to have one on its way, since
 * each does the same as it takes a job. Gives a wakeup to fire after unlocking, or NULL. */
static struct weft__wakeup *summon(struct weft__blocking_pool *pool)
{
    pthread_t thread;

    if (pool->seeking > 0)
        return NULL;
    if (pool->idle > 0)
        return claim_sleeper(pool);
    if (pool->threads < pool->limits.threads &&
        weft__thread_start(&thread, run_thread, pool) == 0) {
        pool->threads++;
        pool->seeking++;
    }
    return NULL;
}

static void unlock_and_fire(struct weft__blocking_pool *pool, struct weft__wakeup *wakeup)
{
    weft__unlock(&pool->lock);
    if (wakeup)
        weft__wakeup_fire(wakeup);
}

int weft__blocking_submit(struct weft__blocking_pool *pool, struct weft__task *job,
                          struct weft__blocking_submitter *submitter)
{
    struct weft__wakeup *wakeup = NULL;
    int status = -EAGAIN;

    weft__lock(&pool->lock);
    if (pool->queued < pool->limits.queue) {
        wakeup = summon(pool);
        if (pool->threads > 0) {
            enqueue(pool, job);
            status = 0;
        }
    } else if (submitter) {
        weft__list_append(&pool->submitters, &submitter->link);
        status = 0;
    }
    unlock_and_fire(pool, wakeup);
    return status;
}

bool weft__blocking_withdraw(struct weft__blocking_pool *pool,
                             struct weft__blocking_submitter *submitter)
{
    weft__lock(&pool->lock);
    bool withdrawn = !weft__list_is_empty(&submitter->link);
    weft__list_remove(&submitter->link);
    for (struct weft__link **at = &pool->oldest; !withdrawn && *at; at = &(*at)->next) {
        if (*at == &submitter->job->link) {
            dequeue(pool, at);
            withdrawn = true;
            break;
        }
    }
    weft__unlock(&pool->lock);
    return withdrawn;
}

/* Called and returns with the lock held. Returns false when the thread has idled long enough. */
static bool sleep_until_needed(struct weft__blocking_pool *pool)
{
    struct sleeper sleeper;

    weft__wakeup_init(&sleeper.wakeup, NULL);
    weft__list_prepend(&pool->sleepers, &sleeper.link);
    pool->seeking--;
    pool->idle++;
    weft__unlock(&pool->lock);

    bool fired = weft__wakeup_wait(&sleeper.wakeup, weft__clock_after(pool->limits.keep_alive));

    weft__lock(&pool->lock);
    if (!weft__list_is_empty(&sleeper.link)) {
        weft__list_remove(&sleeper.link);
        pool->idle--;
        pool->seeking++;
        return pool->queued > 0;
    }
    /* The claimer fires after it unlocks, so waiting with the lock held is safe. */
    if (!fired)
        weft__wakeup_wait(&sleeper.wakeup, WEFT__NEVER);
    return true;
}

/* Says whether no other thread is on its way to the queue. */
static bool begin_seeking(struct weft__blocking_pool *pool)
{
    weft__lock(&pool->lock);
    bool is_first = pool->seeking++ == 0;
    weft__unlock(&pool->lock);
    return is_first;
}

/* Called and returns with the lock held. */
static void run_job(struct weft__blocking_pool *pool, struct weft__context *context)
{
    struct weft__task *job = dequeue(pool, &pool->oldest);

    pool->seeking--;
    pool->jobs_run++;
    unlock_and_fire(pool, pool->queued > 0 ? summon(pool) : NULL);

    weft__task_poll(context, job);

    /* Counted before the result is out, so that a submitter of the next job starts no thread. But a
     * result's destructor may block, and the queue must not wait for that. */
    bool may_block = weft__task_has_destructor(job);
    bool is_only_seeker = !may_block && begin_seeking(pool);

    weft__task_finish(context, job);
    if (may_block)
        is_only_seeker = begin_seeking(pool);
    context->task = NULL;
    for (unsigned spins = is_only_seeker ? SPINS : 0;
         spins > 0 && !weft__load(&pool->has_jobs, RELAXED); spins--)
        weft__spin_hint();
    weft__lock(&pool->lock);
    pool->jobs_finished++;
}

void weft__blocking_hold(struct weft__blocking_pool *pool, bool is_held)
{
    weft__lock(&pool->lock);
    pool->is_held = is_held;
    unlock_and_fire(pool, !is_held && pool->queued > 0 ? summon(pool) : NULL);
}

struct weft__blocking_counts weft__blocking_count(struct weft__blocking_pool *pool)
{
    weft__lock(&pool->lock);
    struct weft__blocking_counts counts = {pool->threads, pool->idle, pool->queued, pool->jobs_run,
                                           pool->jobs_finished};
    weft__unlock(&pool->lock);
    return counts;
}

static void *run_thread(void *argument)
{
    struct weft__blocking_pool *pool = argument;
    struct weft__context context = {.host = pool->host};

    weft__thread_name(pool->limits.thread_name, "block", -1);
    if (pool->limits.cpus)
        weft__thread_unbind(pool->limits.cpus);
    weft__here = &context;
    weft__lock(&pool->lock);
    do {
        while (pool->queued > 0 && !pool->is_held)
            run_job(pool, &context);
    } while (!pool->stopping && sleep_until_needed(pool));
    weft__here = NULL;

    pthread_t previous = pool->last_exited;
    bool has_previous = pool->has_exited;

    pool->last_exited = pthread_self();
    pool->has_exited = true;
    pool->seeking--;
    unlock_and_fire(pool, --pool->threads == 0 ? pool->all_exited : NULL);
    if (has_previous)
        pthread_join(previous, NULL);
    return NULL;
}

void weft__blocking_destroy(struct weft__blocking_pool *pool)
{
    struct weft__wakeup all_exited;

    weft__wakeup_init(&all_exited, NULL);
    weft__lock(&pool->lock);
    pool->stopping = true;
    pool->all_exited = &all_exited;
    bool has_threads = pool->threads > 0;
    for (struct weft__wakeup *wakeup; (wakeup = claim_sleeper(pool));)
        weft__wakeup_fire(wakeup);
    weft__unlock(&pool->lock);

    if (has_threads)
        weft__wakeup_wait(&all_exited, WEFT__NEVER);
    if (pool->has_exited)
        pthread_join(pool->last_exited, NULL);
    pool->all_exited = NULL;
}
