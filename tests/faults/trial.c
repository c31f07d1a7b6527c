/* Running a trial and judging it. */
#include "faults/trial.h"

#include "faults/supervisor.h"

enum {
    STEPS = 8,
    /* A loop that pauses, or gives up, stays far below this in one outage. A spin passes it. */
    MOST_STRIKES = 500,
};

const char *subject_name(unsigned subject)
{
    if (subject >= FIRST_ERRAND)
        return errands[subject - FIRST_ERRAND].name;
    return subject == LIFECYCLE ? "lifecycle" : scenario_facts[subject].name;
}

const char *backend_name(weft_backend backend)
{
    return backend == WEFT_BACKEND_EPOLL ? "epoll" : "io_uring";
}

WEFT_ASYNC(int, first_task, ((const struct trial *, trial)), ())
{
    const struct trial *trial = self->trial;

    WEFT_BEGIN;
    aim_cancellation_at_caller();
    if (trial->sabotage)
        trial->sabotage();
    if (trial->subject == LIFECYCLE)
        WEFT_TRY(weft_sleep(WEFT_US(10)));
    else
        WEFT_TRY(play(trial->subject, (struct script){.steps = STEPS}));
    WEFT_RETURN(0);
}

static int report(weft_runtime *runtime)
{
    FILE *nowhere = fopen("/dev/null", "we");

    CHECK(nowhere);

    int dumped = weft_dump_tasks(runtime, nowhere), written = weft_metrics_write(runtime, nowhere);
    int traced = weft_trace_start(runtime, &(weft_trace_options){.memory = 4096})
                     ?: weft_trace_stop(runtime, nowhere);
    CHECK_EQ(fclose(nowhere), 0);
    return dumped < 0 ? dumped : written < 0 ? written : traced;
}

static int run_on(weft_runtime *runtime, const struct trial *trial)
{
    WEFT_HANDLE(int) task;
    int status = weft_runtime_spawn(runtime, first_task(trial), &task), result;

    if (status == 0 && trial->subject == LIFECYCLE)
        status = report(runtime);
    shut_down(runtime, WEFT_SHUTDOWN_DRAIN);
    if (!task)
        return status;

    int joined = weft_join_wait(&task, &result, 0);
    CHECK(!task);
    return status < 0 ? status : joined < 0 ? joined : result;
}

static int run_with_runtime(const struct trial *trial)
{
    bool is_lifecycle = trial->subject == LIFECYCLE;
    weft_runtime_options options = {
        .workers = is_lifecycle ? 2 : scenario_facts[trial->subject].workers,
        .max_workers = 2,
        .backend = trial->backend,
        .bind_to_cpus = is_lifecycle ? WEFT_SWITCH_ON : WEFT_SWITCH_DEFAULT,
        /* A ring has room for twice as many completions, which a batch must overflow. */
        .ring_entries = trial->subject == SCENARIO_batches ? 2 : 8,
        .stall_threshold = trial->subject == SCENARIO_rescue ? WEFT_US(200) : WEFT_MS(50),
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

static int run(const struct trial *trial)
{
    if (trial->subject < FIRST_ERRAND)
        return run_with_runtime(trial);
    arm();
    return errands[trial->subject - FIRST_ERRAND].run();
}

static bool is_among(int error, const int *list)
{
    while (*list && *list != error)
        list++;
    return *list;
}

static bool explains(const struct plan *plan, unsigned strikes, int status)
{
    return strikes > 0 && is_among(plan->fault, plan->site->reported) &&
           (-status == plan->fault || is_among(-status, plan->site->reported_as));
}

static const char *describe(const struct plan *plan, char *text, size_t size)
{
    if (!plan->site)
        return "no fault";
    (void)snprintf(text, size, "%s %s %s number %u%s", fault_name(plan->fault),
                   plan->is_lasting ? "from" : "at", plan->site->name, plan->nth,
                   plan->caller ? " of one caller" : "");
    return text;
}

bool run_trial(const struct trial *trial)
{
    struct holdings before = count_holdings();
    int descriptors = count_descriptors();
    char plan[128], prelude[128];

    announce("%s on %s: %s, after %s", subject_name(trial->subject), backend_name(trial->backend),
             describe(&trial->plan, plan, sizeof plan),
             describe(&trial->prelude, prelude, sizeof prelude));
    aim_cancellation_at_caller();
    set_plans(trial->plan, trial->prelude);

    int status = run(trial);
    struct strikes strikes = disarm();
    struct holdings after = count_holdings();

    if (!explains(&trial->plan, strikes.plan, status) &&
        !explains(&trial->prelude, strikes.prelude, status))
        CHECK_EQ(status, 0);
    CHECK(strikes.plan < MOST_STRIKES);
    CHECK(is_ledger_balanced());
    CHECK_EQ(after.blocks, before.blocks);
    CHECK_EQ(after.mapped_bytes, before.mapped_bytes);
    CHECK_EQ(after.threads, before.threads);
    CHECK_EQ(count_descriptors(), descriptors);
    return strikes.plan > 0;
}
