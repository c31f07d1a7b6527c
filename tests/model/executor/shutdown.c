/* Shutdown's count of live tasks, and freeing the runtime under a waker that is still at work. */
#include "stand_in/system.h"

#include <criterion/criterion.h>

static weft_runtime *runtime;
static int finished;

static void start(unsigned workers)
{
    runtime = MODEL_RUNTIME(.workers = workers, .policy = WEFT_POLICY_THREAD_PER_CORE);
    finished = 0;
}

/* Gives how many had finished when the drain ended. */
static int drain(void)
{
    MODEL_ASSERT(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, WEFT_FOREVER) == 0);
    weft__note_read(&finished);
    return finished;
}

WEFT_ASYNC(void, hop_to, ((int, worker)), ())
{
    WEFT_BEGIN;
    MODEL_ASSERT(weft_spawn_to(runtime, self->worker, model_count(&finished), NULL) == 0);
    WEFT_RETURN();
}

static void drain_follows_a_spawn_between_workers(void)
{
    start(2);

    int from = (int)model_choose(2);
    MODEL_ASSERT(weft_spawn_to(runtime, from, hop_to(1 - from), NULL) == 0);
    MODEL_ASSERT(drain() == 1);
    model_runtime_stop(runtime);
}

WEFT_BLOCKING(void, finish_blocking, ())
{
    weft__note_write(&finished);
    finished++;
}

static void drain_waits_for_a_blocking_job(void)
{
    start(1);
    MODEL_ASSERT(weft_spawn_blocking(runtime, finish_blocking(), NULL) == 0);
    MODEL_ASSERT(drain() == 1);
    model_runtime_stop(runtime);
}

static void spawn_unless_closed(void *accepted)
{
    *(int *)accepted = weft_runtime_spawn(runtime, model_count(&finished), NULL) == 0;
}

static void late_spawn_is_refused_or_waited_for(void)
{
    int accepted;

    start(1);

    int spawner = model_spawn(spawn_unless_closed, &accepted);
    int awaited = drain();

    model_join(spawner);
    MODEL_ASSERT(awaited == accepted);
    model_runtime_stop(runtime);
}

static void wake(void *waker)
{
    weft_waker_wake(waker);
    weft_waker_release(waker);
}

static void runtime_outlasts_a_waker_that_is_still_at_work(void)
{
    weft_waker *waker;

    start(1);
    MODEL_SPAWN_AND_SETTLE(runtime, model_wait_once(&waker), NULL);
    model_spawn(wake, waker);
    drain();
    weft_runtime_destroy(runtime);
}

static const struct model models[] = {
    MODEL(drain_waits_for_a_blocking_job, .weak_steps = 1),
    MODEL(late_spawn_is_refused_or_waited_for),
    MODEL(runtime_outlasts_a_waker_that_is_still_at_work, .preemptions = 1, .weak_steps = 1),
    MODEL(drain_follows_a_spawn_between_workers, .preemptions = 1, .weak_steps = 1),
    {0},
};

static const struct model_survivor survivors[] = {
    {"weft__registry_note_progress: fetch_add &registry->progress RELEASE to RELAXED",
     "Redundant: each caller has fenced since its last task ended."},
    {0},
};

Test(shutdown, ends_when_the_last_task_has_and_no_sooner)
{
    cr_assert(model_verify(&(struct model_mutation){
        "runtime/ executor/registry.c executor/routing.c task/task.c", models, survivors}));
}
