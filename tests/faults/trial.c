/* Running a trial and judging it. */
#include "faults/trial.h"

#include "faults/supervisor.h"

#include <string.h>

enum {
    STEPS = 8,
    /* A loop that pauses, or gives up, stays far below this in one outage. A spin passes it. */
    MOST_STRIKES = 500,
};

const char *subject_name(enum scenario scenario)
{
    return scenario == LIFECYCLE ? "lifecycle" : scenario_facts[scenario].name;
}

WEFT_ASYNC(int, first_task, ((const struct trial *, trial)), ())
{
    const struct trial *trial = self->trial;

    WEFT_BEGIN;
    aim_cancellation_at_caller();
    if (trial->sabotage)
        trial->sabotage();
    if (trial->scenario == LIFECYCLE)
        WEFT_TRY(weft_sleep(WEFT_US(10)));
    else
        WEFT_TRY(play(trial->scenario, (struct script){.steps = STEPS}));
    WEFT_RETURN(0);
}

static int report(weft_runtime *runtime)
{
    FILE *nowhere = fopen("/dev/null", "we");

    CHECK(nowhere);

    int dumped = weft_dump_tasks(runtime, nowhere), written = weft_metrics_write(runtime, nowhere);
    CHECK_EQ(fclose(nowhere), 0);
    return dumped < 0 ? dumped : written;
}

static int run_on(weft_runtime *runtime, const struct trial *trial)
{
    WEFT_HANDLE(int) task;
    int status = weft_runtime_spawn(runtime, first_task(trial), &task), result;

    if (status == 0 && trial->scenario == LIFECYCLE)
        status = report(runtime);
    shut_down(runtime, WEFT_SHUTDOWN_DRAIN);
    if (!task)
        return status;

    int joined = weft_join_wait(&task, &result, 0);
    CHECK(!task);
    return status < 0 ? status : joined < 0 ? joined : result;
}

static int run(const struct trial *trial)
{
    bool is_lifecycle = trial->scenario == LIFECYCLE;
    weft_runtime_options options = {
        .workers = is_lifecycle ? 2 : scenario_facts[trial->scenario].workers,
        .max_workers = 2,
        .backend = trial->backend,
        .bind_to_cpus = is_lifecycle ? WEFT_SWITCH_ON : WEFT_SWITCH_DEFAULT,
        .ring_entries = 8,
        .stall_threshold = trial->scenario == SCENARIO_rescue ? WEFT_US(200) : WEFT_MS(50),
        .blocking_threads = 2,
        .blocking_queue = 1};
    int files = count_open_files();
    weft_runtime *runtime;

    if (is_lifecycle)
        arm();

    int status = weft_runtime_create(&runtime, &options);
    if (status < 0) {
        CHECK(is_lifecycle && weft_runtime_create_error()[0]);
        return status;
    }
    arm();
    status = run_on(runtime, trial);
    /* Destroying would close leaked handles, and so hide them. */
    for (weft_time began = real_time(); count_open_files() > files; pause_briefly())
        CHECK(real_time() - began < (trial->sabotage ? 0 : PATIENCE / 2) && "a file leaked");
    weft_runtime_destroy(runtime);
    return status;
}

static bool may_be_reported(const struct plan *plan)
{
    for (const int *fault = plan->site->reported; *fault; fault++) {
        if (*fault == plan->fault)
            return true;
    }
    return false;
}

static void announce_trial(const struct trial *trial)
{
    const struct plan *plan = &trial->plan;
    const char *backend = trial->backend == WEFT_BACKEND_EPOLL ? "epoll" : "io_uring";

    if (!plan->site)
        announce("%s on %s with no fault", subject_name(trial->scenario), backend);
    else
        announce("%s on %s: %s %s %s number %u", subject_name(trial->scenario), backend,
                 plan->fault == SHORT ? "a short result" : strerror(plan->fault),
                 plan->is_lasting ? "from" : "at", plan->site->name, plan->nth);
}

bool run_trial(const struct trial *trial)
{
    struct holdings before = count_holdings();
    int descriptors = count_descriptors();

    announce_trial(trial);
    aim_cancellation_at_caller();
    set_plan(trial->plan);

    int status = run(trial);
    unsigned strikes = disarm();
    struct holdings after = count_holdings();

    if (status != 0)
        CHECK_EQ(status, strikes > 0 && may_be_reported(&trial->plan) ? -trial->plan.fault : 0);
    CHECK(strikes < MOST_STRIKES);
    CHECK(is_ledger_balanced());
    CHECK_EQ(after.blocks, before.blocks);
    CHECK_EQ(after.mapped_bytes, before.mapped_bytes);
    CHECK_EQ(after.threads, before.threads);
    CHECK_EQ(count_descriptors(), descriptors);
    return strikes > 0;
}
