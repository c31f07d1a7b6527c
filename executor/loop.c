/* The worker's loop. loop.h lists its phases. */
#include "executor/loop.h"

#include "executor/idle.h"
#include "executor/phases.h"

struct weft__context *weft__worker_enter(struct weft__worker *worker)
{
    struct weft__context *previous = weft__worker_switch_to(worker);

    weft__heap_lock(worker->context.heap);
    weft__worker_end_park(worker);
    return previous;
}

void weft__worker_exit(struct weft__worker *worker, struct weft__context *previous)
{
    weft__heap_unlock(worker->context.heap);
    weft__here = previous;
}

static int64_t work(struct weft__worker *worker, int64_t now, bool *has_skipped_io_poll)
{
    weft__phase_gather(worker);
    now = weft__phase_run(worker, now, has_skipped_io_poll);
    weft__phase_tidy(worker, now);
    return now;
}

static void park(struct weft__worker *worker, struct weft__goal *goal, int64_t idle_since)
{
    weft__worker_shrink_queues(worker, false);
    weft__worker_announce_park(worker);
    if (!weft__worker_has_work(worker) && !goal->is_reached(worker, goal))
        weft__worker_sleep(worker, idle_since, goal->deadline);
    weft__worker_end_park(worker);
}

bool weft__worker_run(struct weft__worker *worker, struct weft__goal *goal)
{
    bool has_skipped_io_poll = false;

    for (int64_t now = weft__phase_poll_io(worker, weft__clock());
         !goal->is_reached(worker, goal);) {
        int64_t began = now;

        now = work(worker, began, &has_skipped_io_poll);
        if (weft__unlikely(now >= goal->deadline))
            return goal->is_reached(worker, goal);
        if (weft__worker_has_work(worker)) {
            weft__worker_let_inbox_fill(worker, began, now);
            continue;
        }
        if (!goal->is_reached(worker, goal) && !weft__phase_search(worker, now))
            park(worker, goal, now);
        has_skipped_io_poll = false;
        now = weft__phase_poll_io(worker, weft__clock());
    }
    return true;
}

int64_t weft__worker_step(struct weft__worker *worker)
{
    int64_t now = work(worker, weft__phase_poll_io(worker, weft__clock()), &(bool){true});

    /* The driver's descriptor stays readable until a poll, and timers may have fallen due. */
    now = weft__phase_poll_io(worker, now);
    weft__worker_announce_park(worker);
    if (weft__worker_has_work(worker))
        return now;

    int64_t timer = weft__wheel_next(&worker->wheel);
    int64_t event = worker->driver->methods->next_event(worker->driver);
    return timer < event ? timer : event;
}
