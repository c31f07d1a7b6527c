/* The stand-in scheduler: one thread for each task. */
#include "stand_in/scheduler.h"

#include "base/deque.h"
#include "task/create.h"
#include "task/join.h"
#include "time/wheel.h"

static struct runner {
    struct weft__context context;
    struct model_signal queued; /* orders memory, as the executor's queues do */
} runners[MODEL_THREADS];
static unsigned runner_count;

static struct weft__shared shared;
static struct weft__heap heap;
static struct weft__wheel wheel;
static struct weft__deque no_offers;

void model_scheduler_reset(void)
{
    shared = (struct weft__shared){.has_virtual_time = true, .virtual_time = 1};
    runner_count = 0;
    weft__wheel_init(&wheel);
    model_thread_local(&weft__here);
    model_ignore(&shared, sizeof shared);
    model_ignore(runners, sizeof runners);
    model_ignore(&no_offers, sizeof no_offers);
}

static struct runner *runner_of(const struct weft__task *task)
{
    return WEFT__CONTAINER(task->home, struct runner, context);
}

static void run(void *argument)
{
    struct weft__task *task = argument;
    struct runner *runner = runner_of(task);
    struct weft__context *here = weft__here = &runner->context;

    while (!weft__task_poll(here, task)) {
        if (here->yield == WEFT__NO_YIELD && weft__state_suspend(&task->state))
            model_await(&runner->queued, false);
        else
            weft__spin_hint();
    }
    weft__task_finish(here, task);
}

void weft__schedule(struct weft__task *task)
{
    model_post(&runner_of(task)->queued);
}

void weft__schedule_continuation(struct weft__task *task)
{
    weft__schedule(task);
}

int weft__schedule_idle_cpus(const struct weft__shared *asked)
{
    (void)asked;
    return 0;
}

void weft__schedule_assign(struct weft__context *here, struct weft__task *task, bool place)
{
    (void)here, (void)place;
    MODEL_ASSERT(runner_count < MODEL_THREADS);

    struct runner *runner = &runners[runner_count++];
    *runner = (struct runner){
        .context = {.heap = &heap, .shared = &shared, .timers = &wheel, .forks = &no_offers},
        .queued.orders_memory = true};
    task->home = &runner->context;
}

void weft__schedule_new(struct weft__context *here, struct weft__task *task)
{
    (void)here;
    model_spawn(run, task);
}

void weft__schedule_fork(struct weft__context *here)
{
    (void)here;
}

void weft__schedule_interrupted(struct weft__task *task)
{
    (void)task;
}

void weft__schedule_progress(struct weft__shared *ended_in)
{
    (void)ended_in;
}

void model_start(const weft__call *call, void *handle, const weft_spawn_options *options,
                 size_t options_size)
{
    struct weft__task_plan plan = {
        .call = call, .has_handle = handle, .options = options, .options_size = options_size};
    struct weft__task *task;

    MODEL_ASSERT(weft__task_create(&shared, &plan, &task) == 0);
    weft__handle_write(handle, task);
    weft__schedule_assign(weft__here, task, false);
    weft__schedule_new(weft__here, task);
}

void model_advance_time(weft_time instant)
{
    shared.virtual_time = instant;
    weft__wheel_expire(&wheel, instant);
}
