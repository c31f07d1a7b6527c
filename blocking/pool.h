/* The threads that run blocking jobs. A job is a task of one poll. Any thread may call these.
 *
 * Threads start on demand and retire when idle. All state is under `lock`. */
#pragma once

#include "base/thread.h"
#include "task/wakeup.h"

struct weft__blocking_limits {
    unsigned threads, queue;
    int64_t keep_alive;
    const char *thread_name;
    const struct weft__topology *cpus; /* set if threads could inherit a worker's one CPU */
};

/* A task that waits for room in the queue. The pool queues its job for it. */
struct weft__blocking_submitter {
    struct weft__list link;
    struct weft__task *job;
};

struct weft__blocking_pool {
    struct weft__host *host;
    struct weft__blocking_limits limits; /* set before the first job */

    struct weft__lock lock;
    struct weft__link *oldest, **end; /* the queue */
    unsigned queued;
    struct weft__list submitters;
    struct weft__list sleepers; /* idle threads, the most recent first */
    unsigned threads, idle;
    unsigned seeking; /* threads that will look at the queue before they sleep */
    uint64_t jobs_run, jobs_finished;
    bool stopping, has_exited, is_held;
    pthread_t last_exited; /* each thread that exits joins the one before it */
    struct weft__wakeup *all_exited;

    WEFT__ATOMIC(bool) has_jobs; /* a hint for threads that spin */
};

void weft__blocking_init(struct weft__blocking_pool *pool, struct weft__host *host);

/* Joins every thread. No job may be left. */
void weft__blocking_destroy(struct weft__blocking_pool *pool);

/* Returns 0 if the job will run, or -EAGAIN. With a `submitter`, it may wait for room. */
int weft__blocking_submit(struct weft__blocking_pool *pool, struct weft__task *job,
                          struct weft__blocking_submitter *submitter);

/* Takes back a job that has not started, from the queue or from its submitter's wait. */
bool weft__blocking_withdraw(struct weft__blocking_pool *pool,
                             struct weft__blocking_submitter *submitter);

/* While the pool is held no job starts, so a test runtime's poll races with none. */
void weft__blocking_hold(struct weft__blocking_pool *pool, bool is_held);

struct weft__blocking_counts {
    unsigned threads, idle_threads, queued;
    uint64_t started, finished; /* a job counts as finished once its joiner has been woken */
};

struct weft__blocking_counts weft__blocking_count(struct weft__blocking_pool *pool);
