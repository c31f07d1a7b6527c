/* A seed fixes a round's options, programs and meddling, but not how threads interleave. */
#include "stress/round.h"

#include "faults/supervisor.h"
#include "stress/census.h"
#include "stress/program.h"

#include <unistd.h>

enum {
    MOST_WORKERS = 32,
    MOST_PROGRAMS = 8,
    DEPTH = 3
};

struct cast {
    weft_runtime *runtime;
    weft_token *token;
    WEFT_HANDLE(void) programs[MOST_PROGRAMS];
    unsigned count;
};

static void start_programs(struct cast *cast, struct script *script)
{
    CHECK_EQ(weft_token_create(&cast->token, NULL), 0);
    cast->count = 1 + roll(script, MOST_PROGRAMS);
    for (unsigned i = 0; i < cast->count; i++)
        CHECK_EQ(weft_runtime_spawn(
                     cast->runtime,
                     weft_with_token(i % 2 ? cast->token : NULL, program(offshoot(script), DEPTH)),
                     &cast->programs[i]),
                 0);
}

static void observe(weft_runtime *runtime)
{
    FILE *nowhere = fopen("/dev/null", "we");

    CHECK(nowhere);
    CHECK_EQ(weft_dump_tasks(runtime, nowhere), 0);
    CHECK_EQ(weft_metrics_write(runtime, nowhere), 0);
    CHECK_EQ(fclose(nowhere), 0);
}

static void meddle(struct cast *cast, struct script *script)
{
    for (unsigned moves = roll(script, 16); moves > 0; moves--) {
        unsigned move = roll(script, 16);
        int status;

        usleep(roll(script, 500));
        if (move < 4) {
            status = weft_worker_add(cast->runtime);
            CHECK_EQ(status < 0 && status != -ENOSPC ? status : 0, 0);
        } else if (move < 10) {
            status = weft_worker_retire(cast->runtime, (int)roll(script, 1U << roll(script, 6)));
            CHECK(status == 0 || status == -ESRCH || status == -EBUSY || status == -EINVAL);
        } else if (move < 14) {
            observe(cast->runtime);
        } else if (move == 14) {
            weft_cancel(cast->programs[roll(script, cast->count)]);
        } else {
            weft_token_cancel(cast->token);
        }
    }
}

static void join_programs(struct cast *cast)
{
    for (unsigned i = 0; i < cast->count; i++) {
        int status = weft_join_wait(&cast->programs[i], NULL, PATIENCE / 2);

        if (status < 0)
            weft_dump_tasks(cast->runtime, stderr);
        CHECK_EQ(status, 0);
    }
    weft_token_release(cast->token);
}

void play_round_on(weft_runtime *runtime, uint64_t seed)
{
    struct script script = {{~seed}, .is_crowded = true};
    struct cast cast = {.runtime = runtime};
    weft_runtime_metrics metrics;

    start_programs(&cast, &script);
    meddle(&cast, &script);
    join_programs(&cast);
    SPIN_UNTIL(weft_metrics_of_runtime(runtime, &metrics) == 0 && metrics.tasks == 0);
    SPIN_UNTIL(is_ledger_balanced());
    SPIN_UNTIL(count_lent_buffers(runtime) == 0);
}

static void read_stall(void *context, const weft_stall *stall)
{
    (void)context;
    CHECK(stall->task[0] && stall->function[0] && stall->file[0]);
}

static weft_runtime_options draw_options(struct script *script)
{
    weft_runtime_options options = {.on_stall = read_stall};

    options.workers = 1 + roll(script, roll(script, 4) ? 4 : MOST_WORKERS);
    options.max_workers = options.workers + roll(script, 4);
    options.min_workers = roll(script, 4) == 0;
    options.backend = roll(script, 2) ? WEFT_BACKEND_AUTO : WEFT_BACKEND_EPOLL;
    options.policy = roll(script, 2) ? WEFT_POLICY_HYBRID : 1 + roll(script, 4);
    options.ring_entries = roll(script, 2) ? 0 : 1U << roll(script, 4);
    options.stall_threshold = roll(script, 2) ? 0 : WEFT_US(100);
    options.blocking_threads = 1 + roll(script, 4);
    options.blocking_queue = 1 + roll(script, 8);
    options.blocking_keep_alive = roll(script, 2) ? 0 : WEFT_US(50);
    return options;
}

void play_round(uint64_t seed)
{
    struct script script = {{seed}, .is_crowded = true};
    int files = count_open_files();
    struct cast cast = {.runtime = start_runtime(draw_options(&script))};
    unsigned ending = roll(&script, 6);

    start_programs(&cast, &script);
    meddle(&cast, &script);
    if (ending == 0) {
        int status = weft_runtime_shutdown(cast.runtime, WEFT_SHUTDOWN_DRAIN, WEFT_US(200));

        CHECK(status == 0 || status == -ETIMEDOUT);
    }
    if (ending < 5)
        shut_down(cast.runtime, ending < 2 ? WEFT_SHUTDOWN_CANCEL : WEFT_SHUTDOWN_DRAIN);
    /* Destroying would close leaked handles, and so hide them. */
    if (ending > 0 && ending < 5)
        SPIN_UNTIL(count_open_files() <= files);
    weft_runtime_destroy(cast.runtime);
    cast.runtime = NULL;
    join_programs(&cast);
    CHECK(is_ledger_balanced());
    CHECK_EQ(test_memory.bytes, 0);
}
