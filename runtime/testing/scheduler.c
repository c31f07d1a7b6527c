/* Collecting, placing and polling the tasks of virtual workers. */
#include "runtime/testing/scheduler.h"

#include "executor/batch.h"
#include "executor/membership.h"
#include "executor/placement.h"
#include "executor/trace.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 64,
    POLLS_FOR_EACH_MOVE = 4,
};

int weft__seeded_init(struct weft__seeded_scheduler *scheduler, uint64_t seed)
{
    *scheduler = (struct weft__seeded_scheduler){
        .runnable = calloc(FIRST_CAPACITY, sizeof(struct weft__task *)),
        .capacity = FIRST_CAPACITY};
    weft__random_seed(&scheduler->random, seed);
    return scheduler->runnable ? 0 : -ENOMEM;
}

void weft__seeded_destroy(struct weft__seeded_scheduler *scheduler)
{
    free(scheduler->runnable);
}

static bool grow(struct weft__seeded_scheduler *scheduler)
{
    struct weft__task **larger =
        reallocarray(scheduler->runnable, 2 * scheduler->capacity, sizeof(struct weft__task *));

    if (larger) {
        scheduler->runnable = larger;
        scheduler->capacity *= 2;
    }
    return larger != NULL;
}

static void stop_retired_workers(struct weft__registry *registry)
{
    for (unsigned number = 0; number < registry->slot_count; number++) {
        struct weft__worker *worker = registry->workers[number];

        if (weft__service_leave(&worker->service)) {
            struct weft__context *previous = weft__worker_switch_to(worker);

            weft__worker_end(worker);
            weft__here = previous;
        }
    }
}

bool weft__seeded_collect(struct weft__seeded_scheduler *scheduler, struct weft__registry *registry)
{
    if (registry->slot_count > 1)
        stop_retired_workers(registry);
    for (unsigned number = 0; number < registry->slot_count; number++) {
        struct weft__worker *worker = registry->workers[number];

        while (weft__worker_has_work(worker)) {
            if (scheduler->count == scheduler->capacity && !grow(scheduler))
                return false;
            if (!weft__worker_has_queued(worker))
                weft__worker_drain_inboxes(worker);
            scheduler->runnable[scheduler->count++] = weft__worker_pick(worker);
        }
    }
    return true;
}

void weft__seeded_forget(struct weft__seeded_scheduler *scheduler,
                         const struct weft__shared *shared)
{
    size_t kept = 0;

    for (size_t i = 0; i < scheduler->count; i++) {
        if (scheduler->runnable[i]->home->shared != shared)
            scheduler->runnable[kept++] = scheduler->runnable[i];
    }
    scheduler->count = kept;
}

struct weft__worker *weft__seeded_place(struct weft__seeded_scheduler *scheduler,
                                        const struct weft__test *test, struct weft__task *task)
{
    struct weft__worker *worker = weft__worker_of(task->home);
    struct weft__registry *registry = test->registry;

    if (registry->slot_count == 1 || task->flags & WEFT__TASK_PINNED)
        return worker;
    if (test->moves_tasks && weft__random_below(&scheduler->random, POLLS_FOR_EACH_MOVE) == 0)
        worker = registry->workers[weft__random_below(&scheduler->random, registry->slot_count)];
    return weft__service_status(&worker->service) == WEFT__SERVING ? worker
                                                                   : weft__place(registry, NULL);
}

void weft__seeded_poll(struct weft__worker *worker, struct weft__task *task)
{
    struct weft__context *previous = weft__worker_switch_to(worker);

    worker->context.batch_start = weft__runtime_now(worker->context.shared);
    weft__store(&worker->batch_began, worker->context.batch_start, RELAXED);
    (weft__is_tracing(worker->registry) ? weft__trace_task : weft__worker_run_task)(worker, task);
    weft__store(&worker->context.task, NULL, RELAXED);
    weft__store(&worker->batch_began, 0, RELAXED);
    weft__heap_tidy(worker->context.heap, false);
    weft__here = previous;
}
