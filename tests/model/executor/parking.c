/* The real worker loop, as it parks while work arrives. */
#include "stand_in/system.h"

#include <criterion/criterion.h>

static int results[2];

static void check_both_ran_once(weft_runtime *runtime)
{
    model_settle();
    MODEL_ASSERT(results[0] == 1 && results[1] == 1);
    model_check_nobody_is_watched(runtime);
    MODEL_ASSERT(runtime->registry.parked_count == (int32_t)runtime->registry.options.workers);
    model_runtime_stop(runtime);
}

static weft_runtime *start(unsigned workers)
{
    memset(results, 0, sizeof results);
    return MODEL_RUNTIME(.workers = workers, .policy = WEFT_POLICY_HYBRID);
}

static void task_arrives_as_the_worker_parks(void)
{
    weft_runtime *runtime = start(1);

    MODEL_ASSERT(weft_runtime_spawn(runtime, model_count(&results[0]), NULL) == 0);
    if (model_choose(2))
        MODEL_ASSERT(weft_runtime_spawn(runtime, model_count(&results[1]), NULL) == 0);
    else
        MODEL_ASSERT(weft_spawn_to(runtime, 0, model_count(&results[1]), NULL) == 0);
    check_both_ran_once(runtime);
}

WEFT_ASYNC(void, spawn_both, (), ())
{
    WEFT_BEGIN;
    MODEL_ASSERT(weft_spawn(model_count(&results[0]), NULL) == 0);
    MODEL_ASSERT(weft_spawn(model_count(&results[1]), NULL) == 0);
    WEFT_RETURN();
}

static void parked_peer_is_called_to_steal(void)
{
    weft_runtime *runtime = start(2);

    MODEL_ASSERT(weft_spawn_to(runtime, 0, spawn_both(), NULL) == 0);
    check_both_ran_once(runtime);
}

WEFT_ASYNC(void, fork_both, (), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(NULL, model_count(&results[0])),
                              WEFT_BRANCH(NULL, model_count(&results[1]))));
    weft__note_read(&results[1]);
    MODEL_ASSERT(results[1] == 1);
    WEFT_RETURN();
}

static void parked_peer_is_called_to_adopt_a_fork(void)
{
    weft_runtime *runtime = start(2);

    MODEL_ASSERT(weft_spawn_to(runtime, 0, fork_both(), NULL) == 0);
    check_both_ran_once(runtime);
}

static const struct model models[] = {
    MODEL(task_arrives_as_the_worker_parks, .weak_steps = 1),
    MODEL(parked_peer_is_called_to_steal, .preemptions = 1, .weak_steps = 1),
    MODEL(parked_peer_is_called_to_adopt_a_fork, .weak_steps = MODEL_NONE),
    {0},
};

static const char driver_is_known[] = "Redundant: each waker has already acquired the driver, from "
                                      "the service word or from a task that ran there.";
static const char second_look[] =
    "It only saves a turn: a worker that misses the work sees it after the fence of its next park.";

static const struct model_survivor survivors[] = {
    {"weft__park_announce: store park RELEASE to RELAXED", driver_is_known},
    {"weft__park_try_wake: cas park ACQ_REL to RELEASE", driver_is_known},
    {"weft__park_try_wake: cas park ACQ_REL to ACQUIRE", second_look},
    {"weft__park_end: exchange park ACQUIRE to RELAXED", second_look},
    {0},
};

Test(parking, leaves_no_task_beside_a_sleeping_worker)
{
    cr_assert(model_verify(&(struct model_mutation){"executor/parking.h", models, survivors}));
}
