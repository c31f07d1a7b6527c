/* The stand-in workers. */
#include "stand_in/workers.h"

#include "base/pages.h"
#include "io/core/handle.h"
#include "io/drivers/epoll/driver.h"
#include "io/drivers/uring/driver.h"
#include "stand_in/blocking.h"
#include "task/create.h"

#include <stdlib.h>

enum {
    MOST_WORKERS = 2,
    MOST_QUEUED = 4
};

static struct weft__worker slots[MOST_WORKERS];
static struct weft__registry registry;
static struct weft__heap heap = {.source.node = -1};

static struct {
    struct worker {
        struct weft__worker *slot;
        struct weft__task *queue[MOST_QUEUED];
        unsigned queued;
        struct model_signal mail; /* orders memory, as the executor's queues do */
        bool is_parked, is_retiring;
        int thread;
    } workers[MOST_WORKERS];
    unsigned count, unfinished;
    struct weft__backend *backend;
    bool is_exploring, has_threads, is_stopping;
} runtime;

/* base/lock.c has its own model, and its spinning would only multiply the schedules here. */
void weft__lock_contended(struct weft__lock *lock)
{
    while (weft__exchange(&lock->state, WEFT__LOCKED_WITH_SLEEPERS, ACQUIRE) != WEFT__UNLOCKED)
        weft__futex_wait(&lock->state, WEFT__LOCKED_WITH_SLEEPERS, UINT64_MAX);
}

/* The ring's probe then runs on its caller's thread. */
int weft__thread_start(weft__thread *thread, void *(*run)(void *), void *argument)
{
    (void)thread, (void)run, (void)argument;
    return -EAGAIN;
}

/* Only the handle table maps pages. It gets the slots that the kernel has numbers for. */
void *weft__pages_map(__attribute__((unused)) size_t size)
{
    size_t used = (KERNEL_LAST_DESCRIPTOR + 1) * sizeof(struct weft__handle);

    return memset(aligned_alloc(_Alignof(struct weft__handle), used), 0, used);
}

void weft__pages_unmap(void *pages, __attribute__((unused)) size_t size)
{
    free(pages);
}

static void set_exploring(bool is_on)
{
    model_set_exploring(runtime.is_exploring = is_on);
}

static void rouse(struct worker *worker)
{
    if (worker->is_parked) {
        worker->is_parked = false;
        worker->slot->driver->methods->interrupt(worker->slot->driver);
    }
}

void weft__schedule(struct weft__task *task)
{
    unsigned home = weft__worker_of(task->home)->number;
    struct worker *worker = &runtime.workers[runtime.workers[home].is_retiring ? !home : home];

    MODEL_ASSERT(worker->queued < MOST_QUEUED);
    worker->queue[worker->queued++] = task;
    model_post(&worker->mail);
    rouse(worker);
}

void weft__schedule_continuation(struct weft__task *task)
{
    weft__schedule(task);
}

void weft__schedule_interrupted(__attribute__((unused)) struct weft__task *task)
{
}

static void poll_task(struct weft__context *here, struct weft__task *task)
{
    task->home = here;
    while (!weft__task_poll(here, task)) {
        if (weft__state_suspend(&task->state))
            return;
        weft__spin_hint();
    }
    /* The models of task/ cover the steps of finishing. A race with the free still shows. */
    model_set_exploring(false);
    weft__task_finish(here, task);
    model_set_exploring(runtime.is_exploring);
    runtime.unfinished--;
}

static void poll_tasks(struct worker *worker)
{
    while (worker->queued > 0) {
        struct weft__task *task = worker->queue[0];

        memmove(worker->queue, worker->queue + 1, --worker->queued * sizeof *worker->queue);
        if (worker->mail.is_posted)
            model_await(&worker->mail, false);
        poll_task(&worker->slot->context, task);
    }
    worker->slot->context.task = NULL;
}

static void work(struct worker *worker)
{
    do {
        poll_tasks(worker);
        worker->slot->driver->methods->flush(worker->slot->driver);
    } while (worker->queued > 0);
}

static void serve(void *argument)
{
    struct worker *worker = argument;
    struct weft__driver *driver = worker->slot->driver;

    weft__here = &worker->slot->context;
    if (worker->is_retiring) {
        while (!driver->methods->hand_over(driver)) {
            weft__thread_yield();
            driver->methods->poll(driver, WEFT__ALL_EVENTS);
        }
        return;
    }
    for (work(worker); !runtime.is_stopping; work(worker)) {
        worker->is_parked = true;
        driver->methods->wait(driver, WEFT__NEVER);
        worker->is_parked = false;
        driver->methods->poll(driver, WEFT__ALL_EVENTS);
    }
}

static void create_worker(unsigned number)
{
    static struct weft__link other_tasks;
    struct weft__worker *slot = &slots[number];

    /* No await bounces, since the stack has no limit. */
    slot->context = (struct weft__context){.heap = &heap, .shared = &registry.shared};
    slot->registry = &registry;
    slot->number = number;
    slot->queue.pinned = &other_tasks;
    runtime.workers[number] = (struct worker){.slot = slot, .mail.orders_memory = true};
    MODEL_ASSERT(runtime.backend->factory.create(&runtime.backend->factory, &slot->driver) == 0);
    model_ignore(&slot->driver->system_calls, sizeof slot->driver->system_calls);
}

void model_workers_create(enum model_driver driver, unsigned count)
{
    if (driver == MODEL_EITHER)
        driver = model_choose(2) ? MODEL_RING : MODEL_EPOLL;
    memset(&runtime, 0, sizeof runtime);
    set_exploring(false);
    model_thread_local(&weft__here);
    model_check_plain_accesses();
    model_ignore(slots, sizeof slots);
    model_ignore(&registry, sizeof registry);
    kernel_reset(driver == MODEL_TINY_RING ? 1 : 4);
    model_blocking_reset();

    /* The table's end outlives an execution, so it is put where it can move no further. */
    weft__slot_chunks[0] = NULL;
    MODEL_ASSERT(weft__handle_map_slot(KERNEL_LAST_DESCRIPTOR));

    runtime.backend = aligned_alloc(WEFT__CACHE_LINE, sizeof *runtime.backend);
    *runtime.backend = (struct weft__backend){.registry = &registry, .buffers.registry = &registry};
    registry.shared = (struct weft__shared){.has_virtual_time = true};
    registry.options.ring_entries = 2;
    registry.options.rescue = WEFT_SWITCH_ON;
    registry.drivers = &runtime.backend->factory;
    if (driver == MODEL_EPOLL)
        weft__epoll_choose(runtime.backend);
    else
        MODEL_ASSERT(weft__uring_choose(runtime.backend) == 0);
    for (; runtime.count < count; runtime.count++)
        create_worker(runtime.count);
}

struct weft__io_driver *model_worker_driver(unsigned worker)
{
    return weft__io_driver_of(slots[worker].driver);
}

struct weft__task *model_worker_spawn(unsigned worker, const weft__call *call, bool is_kept)
{
    struct weft__task *task;

    model_set_exploring(false);
    MODEL_ASSERT(
        weft__task_create(&registry.shared, &(struct weft__task_plan){.call = call}, &task) == 0);
    if (is_kept)
        weft__fetch_add(&task->state, WEFT__REFERENCE, RELAXED);
    model_set_exploring(runtime.is_exploring);
    runtime.unfinished++;
    task->home = &slots[worker].context;
    weft__schedule(task);
    return is_kept ? task : NULL;
}

void model_worker_steal(unsigned thief, struct weft__task *task)
{
    task->home = &slots[thief].context;
}

void model_worker_poll_tasks(unsigned worker)
{
    weft__here = &slots[worker].context;
    poll_tasks(&runtime.workers[worker]);
    weft__here = NULL;
}

void model_worker_run(unsigned worker)
{
    struct weft__driver *driver = slots[worker].driver;

    weft__here = &slots[worker].context;
    do {
        driver->methods->poll(driver, WEFT__ALL_EVENTS);
        work(&runtime.workers[worker]);
    } while (driver->methods->next_event(driver) == 0);
    weft__here = NULL;
}

void model_worker_retire(unsigned worker)
{
    runtime.workers[worker].is_retiring = true;
}

static void spawn_threads(void)
{
    for (unsigned i = 0; i < runtime.count; i++)
        runtime.workers[i].thread = model_spawn(serve, &runtime.workers[i]);
    runtime.has_threads = true;
    set_exploring(true);
}

void model_workers_start(void)
{
    spawn_threads();
    model_let_any_run();
}

void model_workers_start_and_settle(void)
{
    spawn_threads();
    model_workers_settle();
}

void model_worker_rescue(unsigned worker)
{
    slots[worker].driver->methods->rescue(slots[worker].driver);
}

void model_workers_settle(void)
{
    model_settle();
    set_exploring(false);
}

void model_workers_destroy(void)
{
    MODEL_ASSERT(runtime.unfinished == 0);
    model_blocking_join();
    runtime.is_stopping = true;
    for (unsigned i = 0; runtime.has_threads && i < runtime.count; i++) {
        rouse(&runtime.workers[i]);
        model_join(runtime.workers[i].thread);
    }
    weft__handle_close_all(runtime.backend);
    for (unsigned i = 0; i < runtime.count; i++)
        slots[i].driver->methods->destroy(slots[i].driver);
    free(runtime.backend);

    /* An outside thread may still be closing, and the table outlives every runtime. */
    model_join_all();
    kernel_check_all_closed();
    free(weft__slot_chunks[0]);
}
